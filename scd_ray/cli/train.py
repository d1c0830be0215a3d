"""The `train` command."""

from scd_ray.cli import options
from scd_ray.cli.console import progress_display, show


def train(
    recipe: options.Recipe,
    problems: options.Problems,
    output: options.NewModel,
    pretrain: options.Pretrain = None,
    seed: options.Seed = None,
    vectors: options.Vectors = None,
    settings: options.Set = None,
    force: options.Force = False,
) -> None:
    """Train a model. Subfolders named validation or test are never trained on."""
    from scd_ray.storage import folder_at
    from scd_ray.training.recipe import chosen_recipe
    from scd_ray.training.train import train_models

    chosen = chosen_recipe(recipe, settings or (), seed, vectors)
    inputs, others = list(map(folder_at, problems)), list(map(folder_at, pretrain or ()))
    with progress_display() as progress:
        saved = train_models(chosen, inputs, others, folder_at(output), force, progress)
        for address, manifest in saved:
            show(f"Saved {address}. On the development split: {manifest.scores_in_words()}")
