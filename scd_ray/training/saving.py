"""Save a model as a folder of data files and a manifest."""

import json
import os
from dataclasses import asdict

from scd_ray.errors import UsageError
from scd_ray.models.folder import MANIFEST, checksum_of
from scd_ray.models.manifest import Manifest
from scd_ray.storage import Folder


def check_destination(folder: Folder, overwrite: bool) -> None:
    """Make sure that a model can be saved here, before hours are spent on training it."""
    if next(folder.entries(), None) and not overwrite:
        raise UsageError(f"{folder.address} is not empty; choose another folder or pass --force")
    probe = f".scd-ray-{os.urandom(8).hex()}"
    folder.write(probe, b"")
    folder.delete(probe)


def save(manifest: Manifest, files: dict[str, bytes], folder: Folder) -> None:
    """Write the files, and last the manifest with their checksums."""
    manifest.checksums = {name: checksum_of(data) for name, data in files.items()}
    for name, data in files.items():
        folder.write(name, data)
    folder.write(MANIFEST, json.dumps(asdict(manifest), indent=2).encode() + b"\n")
