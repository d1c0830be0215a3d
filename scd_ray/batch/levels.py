"""Score each of PAN's levels apart, with its own model if there is one for each."""

from typing import NamedTuple

from scd_ray.errors import UsageError
from scd_ray.models.folder import level_models
from scd_ray.pan.editions import level_folders
from scd_ray.storage import folder_at


class Addresses(NamedTuple):
    inputs: list[str]
    output: str
    model: str


def runs_of(asked: Addresses, by_level: bool) -> list[Addresses]:
    """Give the one run that was asked for, or one for each level."""
    models = level_models(asked.model)
    if not (models or by_level):
        return [asked]
    if len(asked.inputs) > 1:
        raise UsageError("levels are scored from one input, which holds them")
    source, output = folder_at(asked.inputs[0]), folder_at(asked.output)
    found = level_folders(entry.name for entry in source.entries())
    if not found:
        raise UsageError(
            f"{asked.inputs[0]} has no levels, such as easy/ or dataset1/; for one level, name its "
            "own model"
        )
    if models and (lacking := found.keys() - models.keys()):
        raise UsageError(
            f"{asked.model} has no model for {min(lacking)}, only for {', '.join(models)}"
        )
    return [
        Addresses(
            [source.address_of(folder)], output.address_of(level), models.get(level, asked.model)
        )
        for level, folder in found.items()
    ]
