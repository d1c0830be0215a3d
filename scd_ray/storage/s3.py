"""A prefix in an S3 bucket, with boto3's usual credentials and endpoint settings."""

import io
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any, BinaryIO

from botocore import exceptions

from scd_ray.errors import StorageError, UsageError
from scd_ray.storage.folder import Entry, Folder, Item, Result
from scd_ray.storage.lease import lease
from scd_ray.storage.s3_clients import client, shortcut

_BODY_ATTEMPTS = 8
_CUT_OFF = (
    exceptions.IncompleteReadError,
    exceptions.ReadTimeoutError,
    exceptions.ResponseStreamingError,
)


class S3Folder(Folder):
    def __init__(self, address: str) -> None:
        self.address = address.rstrip("/")
        self._bucket, _, prefix = self.address.removeprefix("s3://").partition("/")
        self._prefix = prefix and f"{prefix}/"

    def entries(self, under: str = "") -> Iterator[Entry]:
        prefix = self._prefix + (under and f"{under}/")
        with self._explained("list", under):
            pages = client().get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self._bucket, Prefix=prefix):
                for item in page.get("Contents", ()):
                    if not item["Key"].endswith("/"):
                        yield Entry(item["Key"][len(self._prefix) :], item["Size"], item["ETag"])

    def entry(self, name: str) -> Entry | None:
        try:
            with self._explained("read", name):
                head = client().head_object(**self._object(name))
        except FileNotFoundError:
            return None
        return Entry(name, head["ContentLength"], head["ETag"])

    def read(self, name: str) -> bytes:
        key = self._prefix + name
        data = shortcut(self._bucket).attempt(key, lambda store: bytes(store.get(key).bytes()))
        return self.read_with_retries(name) if data is None else data

    def read_with_retries(self, name: str, **conditions: str) -> bytes:
        with self._explained("read", name):
            # boto3 retries a request, but not a body that breaks off.
            for _ in range(_BODY_ATTEMPTS):
                try:
                    body = client().get_object(**self._object(name), **conditions)["Body"]
                    return bytes(body.read())
                except _CUT_OFF as error:
                    last = error
            raise last

    def open(self, name: str) -> BinaryIO:
        entry = self.entry(name)
        if entry is None:
            raise FileNotFoundError(self.address_of(name))
        return io.BufferedReader(_Ranges(self, entry), 8 << 20)

    def write(self, name: str, data: bytes, sync: bool = True) -> None:
        key = self._prefix + name
        if shortcut(self._bucket).attempt(key, lambda s: s.put(key, data, use_multipart=False)):
            return
        with self._explained("write", name):
            client().put_object(**self._object(name), Body=data)

    def delete(self, name: str) -> None:
        with self._explained("delete", name):
            client().delete_object(**self._object(name))

    def lock(self, name: str) -> AbstractContextManager[Callable[[], None]]:
        return lease(self, name, lambda data, old: self._replace(name, data, old), self._busy())

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        # This also makes both clients once, before the threads race for them.
        threads = ThreadPoolExecutor(shortcut(self._bucket).connections)
        try:
            return list(threads.map(work, items))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _replace(self, name: str, data: bytes, version: str | None) -> None:
        """Write only over the given version, or with None only where there is no object."""
        condition = {"IfMatch": version} if version else {"IfNoneMatch": "*"}
        with self._explained("write", name):
            try:
                client().put_object(**self._object(name), Body=data, **condition)
            except exceptions.ClientError as error:
                if error.response["ResponseMetadata"]["HTTPStatusCode"] not in (404, 409, 412):
                    raise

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
            if code == "NoSuchBucket":
                raise UsageError(f"there is no bucket {self._bucket!r}") from error
            raise StorageError(f"{action}: {code}") from error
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
