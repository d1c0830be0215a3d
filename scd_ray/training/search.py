"""Search a recipe's settings on Ray Tune.

Each trial records its own result in the output folder as it ends. Resuming is then only a matter
of leaving those out: it works on S3, misses no trial that ended just before a kill, and unpickles
nothing.
"""

import hashlib
import itertools
import json
import logging
import math
import random
import tempfile
import time
from dataclasses import asdict
from typing import Any

import pandas as pd

from scd_ray.errors import RunError, UsageError
from scd_ray.progress import Progress
from scd_ray.storage import Folder
from scd_ray.training.experiment import Experiment
from scd_ray.training.recipe import Recipe
from scd_ray.training.settings import AllPairsSettings

Choice = dict[str, Any]
TABLE = "trials.parquet"
_SEARCH = "trials/search.json"
_FORMAT = 2
# The built-in recipes of format 1 differed in these. Such a search goes on as it began.
_RETUNED = """tells muon recomposed pretraining_epochs epochs batch_size learning_rate dropout
    weight_decay remix""".split()
_MOST_TRIALS = 100_000


def choices_of(recipe: Recipe, samples: int | None) -> list[Choice]:
    """The whole grid, or a sample of it that a larger sample begins with."""
    if not recipe.search:
        raise UsageError(f"{recipe.name} has nothing under [search]")
    if (size := math.prod(map(len, recipe.search.values()))) > _MOST_TRIALS:
        raise UsageError(f"the grid has {size:,} points, and the limit is {_MOST_TRIALS:,}")
    grid = [
        dict(zip(recipe.search, values, strict=True))
        for values in itertools.product(*recipe.search.values())
    ]
    if samples:
        random.Random(recipe.settings.seed).shuffle(grid)
    return list({_record_name(choice): choice for choice in grid}.values())[:samples]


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
        _record_name(record["settings"])
        for record in _records(choices, output)
        if not record["error"]
    }
    return [choice for choice in choices if _record_name(choice) not in done]


def run_trials(
    recipe: Recipe,
    experiment: Experiment,
    choices: list[Choice],
    output: Folder,
    stop_early: bool,
    workers: int | None,
    progress: Progress,
) -> None:
    """Ray must be running."""
    from ray import tune

    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)  # the table tells of failed trials
    ended = itertools.count(1)

    class Counting(tune.Callback):
        def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
            # A trial that the scheduler stops gets no chance to record itself.
            if record := trial.last_result["record"]:
                output.write(_record_name(trial.config["choice"]), record.encode())
            self.on_trial_error()

        def on_trial_error(self, *_: Any, **__: Any) -> None:
            progress("Searching", next(ended), len(choices))

    epochs = max(recipe.having(choice).settings.epochs for choice in choices)
    halving = tune.schedulers.ASHAScheduler(
        max_t=epochs + 1, grace_period=max(1, epochs // 9), reduction_factor=3
    )
    progress("Searching", 0, len(choices))
    with tempfile.TemporaryDirectory() as scratch:
        tune.Tuner(
            # The experiment goes to the object store once, where a node's actors share its arrays.
            tune.with_parameters(_trial, recipe=recipe, experiment=experiment, output=output),
            param_space={"choice": tune.grid_search(choices)},
            tune_config=tune.TuneConfig(
                metric="score",
                mode="max",
                scheduler=halving if stop_early else None,
                max_concurrent_trials=workers,
                reuse_actors=True,
                trial_dirname_creator=lambda trial: str(trial.trial_id),
            ),
            run_config=tune.RunConfig(storage_path=scratch, verbose=0, callbacks=[Counting()]),
        ).fit()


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


def _trial(
    config: dict[str, Choice], recipe: Recipe, experiment: Experiment, output: Folder
) -> None:
    from ray import tune

    choice, started = config["choice"], time.time()

    def record(status: str, score: float | None, epochs: int, error: str | None = None) -> str:
        timing = {"started": started, "seconds": round(time.time() - started, 2)}
        facts = {
            "settings": choice,
            "status": status,
            "score": score,
            "epochs_run": epochs,
            "error": error,
        }
        return json.dumps(facts | timing)

    try:
        settled = recipe.having(choice)
        for epoch, score in enumerate(experiment.start(settled).epochs(), start=1):
            if epoch < settled.settings.epochs:
                tune.report({"score": score, "record": record("stopped early", score, epoch)})
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:500]
        output.write(_record_name(choice), record("failed", None, 0, cause).encode())
        raise
    output.write(_record_name(choice), record("finished", score, epoch).encode())
    tune.report({"score": score, "record": ""})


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
    names = [name for name in map(_record_name, choices) if name in present]
    return output.each(lambda name: dict(json.loads(output.read(name))), names)


def _record_name(choice: Choice) -> str:
    return f"trials/{_digest(choice)}.json"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
