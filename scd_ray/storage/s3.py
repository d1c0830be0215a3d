"""A prefix in an S3 bucket, with boto3's usual credentials and endpoint settings."""

import io
import re
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, BinaryIO

from botocore import exceptions
from obstore.exceptions import BaseError, PermissionDeniedError
from obstore.store import S3Store

from scd_ray.errors import StorageError, UsageError
from scd_ray.storage.folder import Argument, Entry, Folder, Result
from scd_ray.storage.lease import lease
from scd_ray.storage.s3_clients import (
    CONNECTIONS,
    OBSTORE_CONNECTIONS,
    attempts,
    boto3_client,
    obstore_client,
)

# obstore would take such a key for another, or refuse it.
_ODD_KEY = re.compile(r"(?:^|/)\.{0,2}(?:/|$)|[\x00-\x1f\x7f]")
_CUT_OFF = (
    exceptions.IncompleteReadError,
    exceptions.ReadTimeoutError,
    exceptions.ResponseStreamingError,
)


class _RefusedError(StorageError):
    """The role may not make this request."""


class S3Folder(Folder):
    def __init__(self, address: str) -> None:
        self.address = address.rstrip("/")
        self._bucket, _, prefix = self.address.removeprefix("s3://").partition("/")
        self._prefix = prefix and f"{prefix}/"

    @property
    def client(self) -> str:
        return "obstore" if obstore_client(self._bucket) else "boto3"

    def entries(self, under: str = "") -> Iterator[Entry]:
        prefix = self._prefix + (under and f"{under}/")
        with self._explained("list", under):
            pages = boto3_client().get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self._bucket, Prefix=prefix):
                for item in page.get("Contents", ()):
                    if not item["Key"].endswith("/"):
                        yield Entry(item["Key"][len(self._prefix) :], item["Size"], item["ETag"])

    def entry(self, name: str) -> Entry | None:
        try:
            with self._explained("read", name):
                head = boto3_client().head_object(**self._object(name))
        except FileNotFoundError:
            return None
        return Entry(name, head["ContentLength"], head["ETag"])

    def read(self, name: str) -> bytes:
        if store := self._store_for(name):
            with self._explained("read", name):
                return bytes(store.get(self._prefix + name).bytes())
        return self.read_with_retries(name)

    def read_with_retries(self, name: str, **conditions: str) -> bytes:
        with self._explained("read", name):
            # boto3 retries a request, but not a body that breaks off.
            for _ in range(attempts()):
                try:
                    body = boto3_client().get_object(**self._object(name), **conditions)["Body"]
                    return bytes(body.read())
                except _CUT_OFF as error:
                    last = error
            raise last

    def holds_file(self, name: str) -> bool:
        try:
            return bool(self.entry(name))
        except (
            _RefusedError
        ):  # a role may be let into "documents/", and told nothing of "documents"
            return False

    def open(self, name: str) -> BinaryIO:
        entry = self.entry(name)
        if entry is None:
            raise FileNotFoundError(self.address_of(name))
        return io.BufferedReader(_Ranges(self, entry), 8 << 20)

    def write(self, name: str, data: bytes, sync: bool = True) -> None:
        with self._explained("write", name):
            if store := self._store_for(name):
                store.put(self._prefix + name, data, use_multipart=False)
            else:
                boto3_client().put_object(**self._object(name), Body=data)

    def delete(self, name: str) -> None:
        with self._explained("delete", name):
            boto3_client().delete_object(**self._object(name))

    def lock(self, name: str) -> AbstractContextManager[Callable[[], None]]:
        return lease(self, name, lambda data, old: self._replace(name, data, old), self._busy())

    def each(self, work: Callable[[Argument], Result], items: Iterable[Argument]) -> list[Result]:
        boto3_client()  # made once, before the threads race for it
        threads = ThreadPoolExecutor(
            OBSTORE_CONNECTIONS if obstore_client(self._bucket) else CONNECTIONS
        )
        try:
            return list(threads.map(work, items))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _replace(self, name: str, data: bytes, version: str | None) -> None:
        """Write only over the given version, or with None only where there is no object."""
        condition = {"IfMatch": version} if version else {"IfNoneMatch": "*"}
        with self._explained("write", name):
            for attempt in range(attempts()):
                try:
                    boto3_client().put_object(**self._object(name), Body=data, **condition)
                    return
                except exceptions.ClientError as error:
                    status = error.response["ResponseMetadata"]["HTTPStatusCode"]
                    if status in (404, 412):  # another's write came first
                        return
                    if status != 409:  # which means that one is under way: try again
                        raise
                time.sleep(0.1 * attempt)

    def _store_for(self, name: str) -> S3Store | None:
        return None if _ODD_KEY.search(self._prefix + name) else obstore_client(self._bucket)

    def _refusal(self, verb: str, name: str) -> Exception:
        """Amazon will not say that a key is missing, unless the role may list the whole bucket."""
        key = self._prefix + name
        with suppress(exceptions.ClientError):
            if verb == "read":
                listed = boto3_client().list_objects_v2(Bucket=self._bucket, Prefix=key, MaxKeys=1)
                if key not in (item["Key"] for item in listed.get("Contents", ())):
                    return FileNotFoundError(self.address_of(name))
        return _RefusedError(f"cannot {verb} {self.address_of(name)}: access is denied")

    def _object(self, name: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self._prefix + name}

    @contextmanager
    def _explained(self, verb: str, name: str) -> Iterator[None]:
        action = f"cannot {verb} {self.address_of(name)}"
        try:
            yield
        except exceptions.ClientError as error:
            code = error.response["Error"]["Code"]
            if code in ("NoSuchKey", "404"):
                raise FileNotFoundError(self.address_of(name)) from error
            if code in ("AccessDenied", "403"):
                raise self._refusal(verb, name) from error
            if code == "NoSuchBucket":
                raise UsageError(f"there is no bucket {self._bucket!r}") from error
            raise StorageError(f"{action}: {code}") from error
        except PermissionDeniedError as error:
            raise self._refusal(verb, name) from error
        except BaseError as error:
            raise StorageError(f"{action}: {str(error).splitlines()[0][:300]}") from error
        except (exceptions.NoCredentialsError, exceptions.ParamValidationError) as error:
            raise UsageError(f"{action}: {str(error).splitlines()[0]}") from error
        except exceptions.BotoCoreError as error:
            raise StorageError(f"{action}: {error}") from error


class _Ranges(io.RawIOBase):
    """One version of an object, read in ranges."""

    def __init__(self, folder: S3Folder, entry: Entry) -> None:
        self._folder, self._entry, self._position = folder, entry, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._entry.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        name, size, version = self._entry
        end = min(self._position + len(buffer), size)
        if end <= self._position:
            return 0
        data = self._folder.read_with_retries(
            name, Range=f"bytes={self._position}-{end - 1}", IfMatch=version
        )
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
