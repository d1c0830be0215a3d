"""Load a saved model, which is a folder of data files and a manifest. No code in it is run."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from scd_ray.errors import UsageError
from scd_ray.kinds import KINDS, load_class
from scd_ray.models.allpairs.operating_point import OperatingPoint
from scd_ray.models.manifest import FORMAT, Manifest
from scd_ray.models.model import Model
from scd_ray.pan.editions import LEVEL_FOLDERS
from scd_ray.storage import Address, Folder, folder_at

DEFAULT = "general"
SHIPPED = ("general", "pan21")
MANIFEST = "manifest.json"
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
        """A short digest that changes with the weights or the threshold."""
        return checksum_of(json.dumps(asdict(self.manifest), sort_keys=True).encode())[:16]

    def start(self) -> Model:
        """Build the running model from these bytes."""
        model: Model = load_class(KINDS[self.manifest.kind].model)(self.manifest, self.files)
        return model


def load(model: Address = DEFAULT, *, false_alarm_rate: float | None = None) -> Model:
    """Load a shipped model by name, or a saved one from a folder or an s3:// address.

    `false_alarm_rate` is the share of single-author documents that may be flagged, such as 0.01.
    """
    return read_model(model, false_alarm_rate).start()


def read_model(model: Address, false_alarm_rate: float | None = None) -> SavedModel:
    """Read and check a model's files, and move its threshold if a false-alarm rate is given."""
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
    """Return the address of each level's model, if the folder has one for each of PAN's levels."""
    if model in SHIPPED or (folder := folder_at(model)).entry(MANIFEST):
        return {}
    return {
        level: folder.address_of(level)
        for level in LEVEL_FOLDERS
        if folder.entry(f"{level}/{MANIFEST}")
    }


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
        if manifest.kind not in KINDS or not manifest.checksums:
            raise ValueError(f"unknown kind {manifest.kind!r}, or no files")
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise UsageError(f"{folder.address_of(MANIFEST)} is damaged: {error}") from error
    return manifest


def _read_checked(folder: Folder, name: str, checksum: str) -> bytes:
    if "/" not in name and folder.entry(name):
        data = folder.read(name)
        if checksum_of(data) == checksum:
            return data
    raise UsageError(f"the model at {folder.address} is damaged: {name} is missing or altered")


def checksum_of(data: bytes) -> str:
    """Return a file's SHA-256, as a manifest records it."""
    return hashlib.sha256(data).hexdigest()
