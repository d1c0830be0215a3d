"""The files of a saved general model, beside those of its feature extractor."""

import json
from dataclasses import asdict, dataclass

from scd_ray.models.general.calibration import Calibration
from scd_ray.models.general.verifier import Verifier

COHESION_GRAPH, STYLE_GRAPH = "cohesion.onnx", "style.onnx"
COHESION_WEIGHTS = "cohesion.npz"  # for `adapt` to train on from
TEMPLATE = "template.npz"  # only in an adapted model
CALIBRATION = "calibration.json"


@dataclass(frozen=True)
class Calibrations:
    """What a general model keeps in its calibration file."""

    changes: Calibration
    # For author vectors as they are, and for those less their genre's mean. Empty if the model's
    # authors had too few works to learn from.
    verifiers: list[Verifier]
    genre_mean: list[float] | None = None  # of the documents that it was adapted to

    @classmethod
    def from_bytes(cls, data: bytes) -> "Calibrations":
        content = json.loads(data)
        verifiers = list(map(Verifier.from_dict, content["verifiers"]))
        return cls(Calibration.from_dict(content["changes"]), verifiers, content["genre_mean"])

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self)).encode()
