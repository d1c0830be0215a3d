"""A saved model: a folder of data files and a manifest. Loading one runs no code from it."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path

from scd_ray.errors import UsageError
from scd_ray.models.allpairs.operating_point import OperatingPoint
from scd_ray.models.manifest import FORMAT, Manifest
from scd_ray.models.model import Model
from scd_ray.pan.editions import LEVEL_FOLDERS
from scd_ray.storage import Address, Folder, folder_at

DEFAULT = "general"
SHIPPED = ("general", "pan21")
MANIFEST = "manifest.json"
_CLASSES = {
    "general": ("general.model", "GeneralModel"),
    "all-pairs": ("allpairs.model", "AllPairsModel"),
    "deibel": ("papers.deibel", "DeibelModel"),
    "nath": ("papers.nath", "NathModel"),
}
_RENAMED_IN_FORMAT_3 = {
    "verdict_curve": "verdict_scaling",
    "change_curve": "change_scaling",
    "change_bar": "change_threshold",
}


@dataclass(frozen=True)
class SavedModel:
    """A model's checked bytes, which unlike the running model can be sent to another process."""

    name: str
    manifest: Manifest
    files: dict[str, bytes]

    @property
    def fingerprint(self) -> str:
        return _checksum(json.dumps(asdict(self.manifest), sort_keys=True).encode())[:16]

    def start(self) -> Model:
        module, name = _CLASSES[self.manifest.kind]
        model: Model = getattr(import_module(f"scd_ray.models.{module}"), name)(
            self.manifest, self.files
        )
        return model


def load(model: Address = DEFAULT, *, false_alarm_rate: float | None = None) -> Model:
    """Load a shipped model by name, or a saved one from a folder or an s3:// address.

    `false_alarm_rate` is the share of single-author documents that may be flagged, such as 0.01.
    """
    return read_model(model, false_alarm_rate).start()


def read_model(model: Address, false_alarm_rate: float | None = None) -> SavedModel:
    folder = folder_at(Path(__file__).with_name("shipped") / model if model in SHIPPED else model)
    try:
        manifest = _read_manifest(folder)
    except FileNotFoundError:
        raise UsageError(
            f"no model at {folder.address}: name a folder with a {MANIFEST}, or one of "
            f"{', '.join(SHIPPED)}"
        ) from None
    files = {name: _read_checked(folder, name, known) for name, known in manifest.checksums.items()}
    if false_alarm_rate is not None:
        point = OperatingPoint(**manifest.operating_point).at(false_alarm_rate)
        manifest.operating_point = asdict(point)
    return SavedModel(os.fspath(model), manifest, files)


def level_models(model: str) -> dict[str, str]:
    """The models in a folder that holds one for each of PAN's levels."""
    if model in SHIPPED or (folder := folder_at(model)).entry(MANIFEST):
        return {}
    return {
        level: folder.address_of(level)
        for level in LEVEL_FOLDERS
        if folder.entry(f"{level}/{MANIFEST}")
    }


def check_destination(folder: Folder, overwrite: bool) -> None:
    """Asked before training, so that no hours are spent on a model that cannot be saved."""
    if next(folder.entries(), None) and not overwrite:
        raise UsageError(f"{folder.address} is not empty; choose another folder or pass --force")
    probe = f".scd-ray-{os.urandom(8).hex()}"
    folder.write(probe, b"")
    folder.delete(probe)


def save(manifest: Manifest, files: dict[str, bytes], folder: Folder) -> None:
    manifest.checksums = {name: _checksum(data) for name, data in files.items()}
    for name, data in files.items():
        folder.write(name, data)
    folder.write(MANIFEST, json.dumps(asdict(manifest), indent=2).encode() + b"\n")


def _read_manifest(folder: Folder) -> Manifest:
    try:
        content = json.loads(folder.read(MANIFEST))
        if content["format"] > FORMAT:
            raise UsageError(f"the model at {folder.address} needs a newer scd-ray")
        manifest = Manifest(**content)
        manifest.operating_point = {
            _RENAMED_IN_FORMAT_3.get(key, key): value
            for key, value in manifest.operating_point.items()
        }
        if manifest.kind not in _CLASSES or not manifest.checksums:
            raise ValueError(f"unknown kind {manifest.kind!r}, or no files")
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise UsageError(f"{folder.address_of(MANIFEST)} is damaged: {error}") from error
    return manifest


def _read_checked(folder: Folder, name: str, checksum: str) -> bytes:
    if "/" not in name and folder.entry(name) and _checksum(data := folder.read(name)) == checksum:
        return data
    raise UsageError(f"the model at {folder.address} is damaged: {name} is missing or altered")


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
