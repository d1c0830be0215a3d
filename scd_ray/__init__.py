"""Style change detection: does a document have several authors, and who wrote what?"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from scd_ray.errors import DocumentError, ScdError, UsageError

if TYPE_CHECKING:
    from scd_ray.batch.dataset import add_analysis
    from scd_ray.documents.formats import read
    from scd_ray.models.analysis import Analysis
    from scd_ray.models.folder import load

# ONNX Runtime otherwise reports to Microsoft and stores a device id. It reads this when imported,
# and every process that scores, a Ray worker too, imports this package first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = "0.3.0"
__all__ = ["Analysis", "DocumentError", "ScdError", "UsageError", "add_analysis", "load", "read"]

# Imported on first use, so that `scd-ray --help` does not wait for NumPy.
_HOMES = {
    "Analysis": "models.analysis",
    "add_analysis": "batch.dataset",
    "load": "models.folder",
    "read": "documents.formats",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'scd_ray' has no attribute {name!r}")
    return getattr(import_module(f"scd_ray.{_HOMES[name]}"), name)
