"""Folders on disk or S3: list them, read from them, and write whole files or nothing."""

import os
import re

from scd_ray.errors import UsageError
from scd_ray.storage.folder import Entry, Folder
from scd_ray.storage.local import LocalFolder

__all__ = ["Address", "Entry", "Folder", "LocalFolder", "file_at", "folder_at"]

Address = str | os.PathLike[str]


def folder_at(address: Address) -> Folder:
    address = os.fspath(address)
    if address.startswith("s3://"):
        from scd_ray.storage.s3 import S3Folder

        return S3Folder(address)
    if not address or re.match(r"\w+://", address):
        raise UsageError(f"{address!r} is neither a path nor an s3:// address")
    return LocalFolder(address)


def file_at(address: Address) -> tuple[Folder, str]:
    """The folder that holds a file, and the file's name."""
    parent, name = os.path.split(os.fspath(address))
    return folder_at(parent or "."), name
