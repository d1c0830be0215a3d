"""The `tune` command."""

import os
from typing import Annotated

from typer import Option

from scd_ray.cli import options
from scd_ray.cli.console import progress_display, show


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
    from scd_ray.cluster import ONE_THREAD_VARIABLES

    # As in the trials, so that the best one is repeated exactly. NumPy reads these on import.
    os.environ.update(ONE_THREAD_VARIABLES)
    from scd_ray.storage import folder_at
    from scd_ray.training.recipe import chosen_recipe
    from scd_ray.training.search import SearchOptions, search

    chosen = chosen_recipe(recipe, settings or (), seed, vectors)
    inputs, others = list(map(folder_at, problems)), list(map(folder_at, pretrain or ()))
    search_options = SearchOptions(samples, workers, address, overwrite=force)
    with progress_display() as progress:
        outcome = search(chosen, inputs, others, folder_at(output), search_options, progress)
    show(*outcome.lines())
