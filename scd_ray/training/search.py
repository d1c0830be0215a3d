"""Search a recipe's settings on Ray Tune."""

import itertools
import json
import logging
import math
import random
import tempfile
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from scd_ray.cluster import ray_running
from scd_ray.errors import UsageError
from scd_ray.models.manifest import Manifest
from scd_ray.progress import Progress
from scd_ray.storage import Folder
from scd_ray.training import trials
from scd_ray.training.experiment import Experiment
from scd_ray.training.recipe import Recipe
from scd_ray.training.saving import check_destination
from scd_ray.training.train import fit_and_save, prepare
from scd_ray.training.trials import Choice, record_name

_MOST_TRIALS = 100_000
_TRIALS_SHOWN = 10


class SearchOptions(NamedTuple):
    """How much of the grid to search, and where."""

    samples: int | None = None  # the whole grid if none
    workers: int | None = None
    address: str | None = None  # of a Ray cluster
    overwrite: bool = False


class SearchOutcome(NamedTuple):
    """What a search found, and where it saved the best model."""

    table: pd.DataFrame  # a row for each trial that left a record, the best first
    failed: int
    address: str
    manifest: Manifest

    def lines(self) -> Iterator[str]:
        """Yield the lines that tell the user of the best trials."""
        best = self.table.drop(columns=["started", "error"]).head(_TRIALS_SHOWN)
        yield from best.to_string(index=False).splitlines()
        if self.failed:
            yield f"{self.failed:,} trials failed; the same command tries them again."
        scores = self.manifest.scores_in_words()
        yield f"Saved the best model and {trials.TABLE} in {self.address}: {scores}"


def search(
    recipe: Recipe,
    inputs: list[Folder],
    pretraining: list[Folder],
    output: Folder,
    options: SearchOptions,
    progress: Progress,
) -> SearchOutcome:
    """Run the trials that the output does not hold yet, then train the best again and save it."""
    is_resumed = trials.is_resumable(recipe, inputs + pretraining, output)
    choices = choices_of(recipe, options.samples)
    check_destination(output, options.overwrite or is_resumed)
    unfinished = trials.unfinished(choices, output)
    progress("Starting", note=f"{len(choices):,} trials, {len(unfinished):,} still to run")

    [experiment] = prepare(recipe, {"": inputs}, pretraining, progress).values()
    if not is_resumed:
        trials.begin(recipe, inputs + pretraining, output)
    if unfinished:
        stop_early = bool(options.samples)
        with ray_running(options.address, options.workers) as workers:
            _run_trials(recipe, experiment, unfinished, output, stop_early, workers, progress)

    table, best = trials.tabulate(choices, output)
    manifest = fit_and_save(recipe.with_settings(best), experiment, output, progress)
    failed = len(choices) - int((table["status"] != "failed").sum())
    return SearchOutcome(table, failed, output.address, manifest)


def choices_of(recipe: Recipe, samples: int | None) -> list[Choice]:
    """List the whole grid, or a sample of it with which any larger sample begins."""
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
    return list({record_name(choice): choice for choice in grid}.values())[:samples]


def _run_trials(
    recipe: Recipe,
    experiment: Experiment,
    choices: list[Choice],
    output: Folder,
    stop_early: bool,
    workers: int | None,
    progress: Progress,
) -> None:
    """Run a trial for each choice of settings, on the Ray that is running."""
    from ray import tune

    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)  # the table tells of failed trials
    ended = itertools.count(1)

    class RecordAndCount(tune.Callback):
        def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
            # A trial that the scheduler stops gets no chance to record itself.
            if record := trial.last_result["record"]:
                output.write(record_name(trial.config["choice"]), record.encode())
            self.on_trial_error()

        def on_trial_error(self, *_: Any, **__: Any) -> None:
            progress("Searching", next(ended), len(choices))

    epochs = max(recipe.with_settings(choice).settings.epochs for choice in choices)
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
            run_config=tune.RunConfig(
                storage_path=scratch, verbose=0, callbacks=[RecordAndCount()]
            ),
        ).fit()


def _trial(
    config: dict[str, Choice], recipe: Recipe, experiment: Experiment, output: Folder
) -> None:
    """Train with one choice of settings, and record how that ended."""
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
        chosen = recipe.with_settings(choice)
        for epoch, score in enumerate(experiment.start(chosen).epochs(), start=1):
            if epoch < chosen.settings.epochs:
                tune.report({"score": score, "record": record("stopped early", score, epoch)})
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:500]
        output.write(record_name(choice), record("failed", None, 0, cause).encode())
        raise
    output.write(record_name(choice), record("finished", score, epoch).encode())
    tune.report({"score": score, "record": ""})
