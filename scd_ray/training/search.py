"""Search a recipe's settings on Ray Tune."""

import itertools
import json
import logging
import math
import random
import tempfile
import time
from typing import Any

from scd_ray.errors import UsageError
from scd_ray.progress import Progress
from scd_ray.storage import Folder
from scd_ray.training.experiment import Experiment
from scd_ray.training.recipe import Recipe
from scd_ray.training.trials import Choice, record_name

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
    return list({record_name(choice): choice for choice in grid}.values())[:samples]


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
                output.write(record_name(trial.config["choice"]), record.encode())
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
        output.write(record_name(choice), record("failed", None, 0, cause).encode())
        raise
    output.write(record_name(choice), record("finished", score, epoch).encode())
    tune.report({"score": score, "record": ""})
