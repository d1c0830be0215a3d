"""What a search keeps in its output folder.

Each trial records its own result as it ends. Resuming is then only a matter of leaving those out:
it works on S3, misses no trial that ended just before a kill, and unpickles nothing.
"""

import hashlib
import json
from dataclasses import asdict
from typing import Any

import pandas as pd

from scd_ray.errors import RunError, UsageError
from scd_ray.storage import Folder
from scd_ray.training.recipe import Recipe
from scd_ray.training.settings import AllPairsSettings

Choice = dict[str, Any]
TABLE = "trials.parquet"
_SEARCH = "trials/search.json"
_FORMAT = 2
# The built-in recipes of format 1 differed in these. Such a search goes on as it began.
_RETUNED = """tells muon recomposed pretraining_epochs epochs batch_size learning_rate dropout
    weight_decay remix""".split()


def resumed(recipe: Recipe, inputs: list[Folder], output: Folder) -> Recipe | None:
    """The recipe of the output's search, if it has one. Another's scores would not compare."""
    if not output.entry(_SEARCH):
        return None
    stored = json.loads(output.read(_SEARCH))
    if stored["format"] > _FORMAT:
        raise UsageError(f"{output.address} was written by a newer scd-ray")
    if stored["format"] == 1 and stored["kind"] == recipe.kind == "all-pairs":
        stored["settings"] = asdict(AllPairsSettings(**stored["settings"]))
        kept = set(_RETUNED) - recipe.chosen
        recipe = recipe.having({name: stored["settings"][name] for name in kept})
    if stored | {"format": _FORMAT} != _identity(recipe, inputs):
        raise UsageError(
            f"{output.address} holds a search with other settings or data; choose another folder"
        )
    return recipe


def begin(recipe: Recipe, inputs: list[Folder], output: Folder) -> None:
    output.write(_SEARCH, json.dumps(_identity(recipe, inputs), indent=2).encode())


def unfinished(choices: list[Choice], output: Folder) -> list[Choice]:
    done = {
        record_name(record["settings"])
        for record in _records(choices, output)
        if not record["error"]
    }
    return [choice for choice in choices if record_name(choice) not in done]


def tabulate(choices: list[Choice], output: Folder) -> tuple[pd.DataFrame, Choice]:
    """Save the table of trials, best first, and give it with the best settings."""
    records = _records(choices, output)
    # A trial stopped early is not judged against one that ran its course.
    records.sort(
        key=lambda r: (r["status"] != "finished", r["status"] == "failed", -(r["score"] or 0))
    )
    table = pd.DataFrame([r["settings"] | {k: r[k] for k in r if k != "settings"} for r in records])
    output.write(TABLE, table.to_parquet())
    if not records or records[0]["status"] == "failed":
        raise RunError(
            f"every trial failed: {records[0]['error'] if records else 'their processes died'}"
        )
    return table, records[0]["settings"]


def _identity(recipe: Recipe, inputs: list[Folder]) -> dict[str, Any]:
    files = sorted((entry.name, entry.size) for folder in inputs for entry in folder.entries())
    return {
        "format": _FORMAT,
        "kind": recipe.kind,
        "settings": asdict(recipe.settings),
        "data": _digest(files),
    }


def _records(choices: list[Choice], output: Folder) -> list[dict[str, Any]]:
    present = {entry.name for entry in output.entries("trials")}
    names = [name for name in map(record_name, choices) if name in present]
    return output.each(lambda name: dict(json.loads(output.read(name))), names)


def record_name(choice: Choice) -> str:
    return f"trials/{_digest(choice)}.json"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
