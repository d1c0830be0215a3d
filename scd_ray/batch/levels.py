"""Score each of PAN's levels apart, with its own model if there is one for each."""

from typing import NamedTuple

from scd_ray.errors import UsageError
from scd_ray.models.folder import level_models
from scd_ray.pan.editions import level_folders
from scd_ray.storage import folder_at


class RunAddresses(NamedTuple):
    """These addresses say what one run reads, where it writes and which model it uses."""

    inputs: list[str]
    output: str
    model: str


def runs_by_level(asked: RunAddresses, by_level: bool) -> list[RunAddresses]:
    """Return the one run that was asked for, or one run for each of PAN's levels.

    Levels are scored apart if `by_level` is set, or if the model's folder has a model for each.
    """
    models = level_models(asked.model)
    if not (models or by_level):
        return [asked]
    if len(asked.inputs) > 1:
        raise UsageError("levels are scored from one input, which holds them")
    source = folder_at(asked.inputs[0])
    output = folder_at(asked.output)
    levels = level_folders(entry.name for entry in source.entries())
    if not levels:
        raise UsageError(
            f"{asked.inputs[0]} has no levels, such as easy/ or dataset1/; for one level, name its "
            "own model"
        )
    if models and (without_model := levels.keys() - models.keys()):
        raise UsageError(
            f"{asked.model} has no model for {min(without_model)}, only for {', '.join(models)}"
        )
    return [
        RunAddresses(
            inputs=[source.address_of(folder)],
            output=output.address_of(level),
            model=models.get(level, asked.model),
        )
        for level, folder in levels.items()
    ]
