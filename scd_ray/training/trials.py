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

Choice = dict[str, Any]
TABLE = "trials.parquet"
_SEARCH = "trials/search.json"
_FORMAT = 3
# In the order of the table: a trial stopped early is not judged against one that ran its course.
_STATUSES = ("finished", "stopped early", "failed")
# The general recipe has changed in these since format 2. Its remaining trials take today's values.
_RETUNED = """epochs development_share blocks muon dropout weight_decay reads_topic two_texts
    pan_share""".split()


def is_resumable(recipe: Recipe, inputs: list[Folder], output: Folder) -> bool:
    """Tell whether the output holds this search, and refuse one that holds another."""
    if not output.entry(_SEARCH):
        return False
    stored, wanted = json.loads(output.read(_SEARCH)), _identity(recipe, inputs)
    if stored["format"] > _FORMAT:
        raise UsageError(f"{output.address} was written by a newer scd-ray")
    if stored["format"] < _FORMAT:
        stored = _from_format_2(stored, wanted)
    if stored != wanted:
        raise UsageError(
            f"{output.address} holds a search with other settings or data; choose another folder"
        )
    return True


def _from_format_2(stored: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
    """Convert a search of format 2, which had one kind for benchmarks and real documents."""
    kind, settings = stored["kind"], stored["settings"]
    if settings.get("real_documents"):
        kind = "general"
        settings = {name: value for name, value in settings.items() if name not in _RETUNED}
    kept = {name: settings.get(name, value) for name, value in wanted["settings"].items()}
    return {"format": _FORMAT, "kind": kind, "settings": kept, "data": stored["data"]}


def begin(recipe: Recipe, inputs: list[Folder], output: Folder) -> None:
    """Record which search the output holds."""
    output.write(_SEARCH, json.dumps(_identity(recipe, inputs), indent=2).encode())


def unfinished(choices: list[Choice], output: Folder) -> list[Choice]:
    """List the choices whose trials have not ended, or ended in a failure."""
    records = _records(choices, output)
    done = {record_name(record["settings"]) for record in records if not record["error"]}
    return [choice for choice in choices if record_name(choice) not in done]


def tabulate(choices: list[Choice], output: Folder) -> tuple[pd.DataFrame, Choice]:
    """Save the table of trials, best first, and return it with the best settings."""
    records = _records(choices, output)
    records.sort(key=lambda record: (_STATUSES.index(record["status"]), -(record["score"] or 0)))
    rows = [r["settings"] | {key: r[key] for key in r if key != "settings"} for r in records]
    table = pd.DataFrame(rows)
    output.write(TABLE, table.to_parquet())
    if not records or records[0]["status"] == "failed":
        cause = records[0]["error"] if records else "their processes died"
        raise RunError(f"every trial failed: {cause}")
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
    """Return the name of the file in which a choice's trial records its result."""
    return f"trials/{_digest(choice)}.json"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
