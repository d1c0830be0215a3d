"""List, read and write the files of a folder, in the same way on disk and in S3."""

import os
import re

from scd_ray.errors import UsageError
from scd_ray.storage.folder import Entry, Folder
from scd_ray.storage.local import LocalFolder

__all__ = ["Address", "Entry", "Folder", "LocalFolder", "file_at", "folder_at"]

Address = str | os.PathLike[str]


def folder_at(address: Address) -> Folder:
    """Return the folder at a path or an s3:// address. It need not exist yet."""
    address = os.fspath(address)
    if address.startswith("s3://"):
        from scd_ray.storage.s3 import S3Folder

        return S3Folder(address)
    if not address or re.match(r"\w+://", address):
        raise UsageError(f"{address!r} is neither a path nor an s3:// address")
    return LocalFolder(address)


def file_at(address: Address) -> tuple[Folder, str]:
    """Return the folder that holds the file at an address, and the file's name in it."""
    parent, name = os.path.split(os.fspath(address))
    return folder_at(parent or "."), name
