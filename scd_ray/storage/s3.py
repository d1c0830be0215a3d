"""Implement the `Folder` interface for S3, with boto3's usual credentials and endpoints."""

import io
import re
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from http import HTTPStatus
from typing import Any, BinaryIO

from botocore import exceptions
from obstore.exceptions import BaseError, PermissionDeniedError
from obstore.store import S3Store

from scd_ray.errors import StorageError, UsageError
from scd_ray.storage.folder import Argument, Entry, Folder, Result
from scd_ray.storage.lease import lease
from scd_ray.storage.s3_clients import (
    BOTO3_CONNECTIONS,
    OBSTORE_CONNECTIONS,
    boto3_client,
    max_attempts,
    obstore_client,
)

# obstore alters or refuses a key with a control character, or with an empty, "." or ".." part.
_ODD_KEY = re.compile(r"(?:^|/)\.{0,2}(?:/|$)|[\x00-\x1f\x7f]")
_RANGE_BYTES = 8 * 1024 * 1024  # fetched at a time from an object that is opened as a stream
_RETRY_STEP_SECONDS = 0.1
_MOST_ERROR_CHARACTERS = 300
_TRUNCATED_BODY_ERRORS = (
    exceptions.IncompleteReadError,
    exceptions.ReadTimeoutError,
    exceptions.ResponseStreamingError,
)


class _AccessDeniedError(StorageError):
    """The role may not make this request."""


class S3Folder(Folder):
    """An S3 folder is the set of objects under one prefix of a bucket."""

    def __init__(self, address: str) -> None:
        self.address = address.rstrip("/")
        self._bucket, _, prefix = self.address.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix}/" if prefix else ""

    @property
    def client(self) -> str:
        return "obstore" if obstore_client(self._bucket) else "boto3"

    def entries(self, under: str = "") -> Iterator[Entry]:
        prefix = f"{self._prefix}{under}/" if under else self._prefix
        with self._translate_errors("list", under):
            pages = boto3_client().get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self._bucket, Prefix=prefix):
                for item in page.get("Contents", ()):
                    if not item["Key"].endswith("/"):
                        yield Entry(item["Key"][len(self._prefix) :], item["Size"], item["ETag"])

    def entry(self, name: str) -> Entry | None:
        try:
            with self._translate_errors("read", name):
                head = boto3_client().head_object(**self._bucket_and_key(name))
        except FileNotFoundError:
            return None
        return Entry(name, head["ContentLength"], head["ETag"])

    def read(self, name: str) -> bytes:
        if store := self._obstore_for(name):
            with self._translate_errors("read", name):
                return bytes(store.get(self._prefix + name).bytes())
        return self.read_with_boto3(name)

    def read_with_boto3(self, name: str, **conditions: str) -> bytes:
        """Return an object's content, passing `conditions` such as Range on to GetObject."""
        with self._translate_errors("read", name):
            # boto3 retries a request, but not a body that breaks off.
            for _ in range(max_attempts()):
                try:
                    body = boto3_client().get_object(**self._bucket_and_key(name), **conditions)[
                        "Body"
                    ]
                    return bytes(body.read())
                except _TRUNCATED_BODY_ERRORS as error:
                    last_error = error
            raise last_error

    def holds_file(self, name: str) -> bool:
        try:
            return bool(self.entry(name))
        except _AccessDeniedError:
            # A role may be let into "documents/", and be told nothing about "documents".
            return False

    def open(self, name: str) -> BinaryIO:
        entry = self.entry(name)
        if entry is None:
            raise FileNotFoundError(self.address_of(name))
        return io.BufferedReader(_RangeReader(self, entry), _RANGE_BYTES)

    def write(self, name: str, data: bytes, sync: bool = True) -> None:
        with self._translate_errors("write", name):
            if store := self._obstore_for(name):
                store.put(self._prefix + name, data, use_multipart=False)
            else:
                boto3_client().put_object(**self._bucket_and_key(name), Body=data)

    def delete(self, name: str) -> None:
        with self._translate_errors("delete", name):
            boto3_client().delete_object(**self._bucket_and_key(name))

    def lock(self, name: str) -> AbstractContextManager[Callable[[], None]]:
        return lease(self, name, partial(self._write_if_unchanged, name), self._busy_error())

    def each(self, work: Callable[[Argument], Result], items: Iterable[Argument]) -> list[Result]:
        boto3_client()  # made once, before the threads race for it
        connections = OBSTORE_CONNECTIONS if obstore_client(self._bucket) else BOTO3_CONNECTIONS
        threads = ThreadPoolExecutor(connections)
        try:
            return list(threads.map(work, items))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _write_if_unchanged(self, name: str, data: bytes, version: str | None) -> None:
        """Write only over the given version, or with None only where there is no object."""
        condition = {"IfMatch": version} if version else {"IfNoneMatch": "*"}
        with self._translate_errors("write", name):
            for attempt in range(max_attempts()):
                try:
                    boto3_client().put_object(**self._bucket_and_key(name), Body=data, **condition)
                    return
                except exceptions.ClientError as error:
                    status = error.response["ResponseMetadata"]["HTTPStatusCode"]
                    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.PRECONDITION_FAILED):
                        return  # another run's write came first
                    # A conflict means that another write is under way, so it is worth retrying.
                    if status != HTTPStatus.CONFLICT:
                        raise
                time.sleep(_RETRY_STEP_SECONDS * attempt)

    def _obstore_for(self, name: str) -> S3Store | None:
        """Return the obstore client if it can handle this file, or None to use boto3."""
        return None if _ODD_KEY.search(self._prefix + name) else obstore_client(self._bucket)

    def _error_for_denial(self, verb: str, name: str) -> Exception:
        """Return the error for a denied request, which may only mean that the file is missing.

        Amazon will not say that a key is missing, unless the role may list the whole bucket.
        """
        key = self._prefix + name
        with suppress(exceptions.ClientError):
            if verb == "read":
                listed = boto3_client().list_objects_v2(Bucket=self._bucket, Prefix=key, MaxKeys=1)
                if key not in (item["Key"] for item in listed.get("Contents", ())):
                    return FileNotFoundError(self.address_of(name))
        return _AccessDeniedError(f"cannot {verb} {self.address_of(name)}: access is denied")

    def _bucket_and_key(self, name: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self._prefix + name}

    @contextmanager
    def _translate_errors(self, verb: str, name: str) -> Iterator[None]:
        """Turn either client's errors into FileNotFoundError, StorageError or UsageError."""
        action = f"cannot {verb} {self.address_of(name)}"
        try:
            yield
        except exceptions.ClientError as error:
            code = error.response["Error"]["Code"]
            if code in ("NoSuchKey", "404"):
                raise FileNotFoundError(self.address_of(name)) from error
            if code in ("AccessDenied", "403"):
                raise self._error_for_denial(verb, name) from error
            if code == "NoSuchBucket":
                raise UsageError(f"there is no bucket {self._bucket!r}") from error
            raise StorageError(f"{action}: {code}") from error
        except PermissionDeniedError as error:
            raise self._error_for_denial(verb, name) from error
        except BaseError as error:
            cause = str(error).splitlines()[0][:_MOST_ERROR_CHARACTERS]
            raise StorageError(f"{action}: {cause}") from error
        except (exceptions.NoCredentialsError, exceptions.ParamValidationError) as error:
            raise UsageError(f"{action}: {str(error).splitlines()[0]}") from error
        except exceptions.BotoCoreError as error:
            raise StorageError(f"{action}: {error}") from error


class _RangeReader(io.RawIOBase):
    """A range reader streams an object by range requests, and fails if the object changes."""

    def __init__(self, folder: S3Folder, entry: Entry) -> None:
        self._folder = folder
        self._entry = entry
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._entry.size}
        self._position = origins[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        end = min(self._position + len(buffer), self._entry.size)
        if end <= self._position:
            return 0
        data = self._folder.read_with_boto3(
            self._entry.name, Range=f"bytes={self._position}-{end - 1}", IfMatch=self._entry.version
        )
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
