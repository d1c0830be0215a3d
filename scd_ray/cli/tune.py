import os
from typing import Annotated

from typer import Option

from scd_ray.cli import options
from scd_ray.cli.console import progress_display, say
from scd_ray.report.text import harmless


def tune(
    recipe: options.Recipe,
    problems: options.Problems,
    output: options.NewModel,
    pretrain: options.Pretrain = None,
    samples: Annotated[
        int | None,
        Option(min=1, help="Try this many points of the grid, stopping poor ones early."),
    ] = None,
    workers: options.Workers = None,
    address: options.Address = None,
    seed: options.Seed = None,
    vectors: options.Vectors = None,
    settings: options.Set = None,
    force: options.Force = False,
) -> None:
    """Search a recipe's grid of settings on Ray Tune. The same command resumes a search."""
    from scd_ray.batch.cluster import ONE_THREAD, ray_running
    from scd_ray.models.folder import check_destination
    from scd_ray.storage import folder_at
    from scd_ray.training import search, trials
    from scd_ray.training import train as training
    from scd_ray.training.recipe import chosen_recipe

    os.environ.update(ONE_THREAD)  # as in the trials, so that the best one is repeated exactly
    chosen = chosen_recipe(recipe, settings or (), seed, vectors)
    inputs, folder = [folder_at(address) for address in problems], folder_at(output)
    others = [folder_at(address) for address in pretrain or ()]
    resumed = trials.is_resumable(chosen, inputs + others, folder)
    choices = search.choices_of(chosen, samples)
    check_destination(folder, force or resumed)
    left = trials.unfinished(choices, folder)
    say(f"{len(choices):,} trials, {len(left):,} still to run")
    with progress_display() as progress:
        experiment = training.prepare(chosen, {"": inputs}, others, progress)[""]
        if not resumed:
            trials.begin(chosen, inputs + others, folder)
        if left:
            with ray_running(address, workers) as count:
                search.run_trials(chosen, experiment, left, folder, bool(samples), count, progress)
        table, best = trials.tabulate(choices, folder)
        manifest = training.train(chosen.having(best), experiment, folder, progress)
    print(table.drop(columns=["started", "error"]).head(10).to_string(index=False))
    if failed := int((table["status"] == "failed").sum()) + len(choices) - len(table):
        print(f"{failed:,} trials failed; the same command tries them again.")
    print(
        harmless(
            f"Saved the best model and {trials.TABLE} in {folder.address}: "
            f"{manifest.scores_in_words()}"
        )
    )
