from scd_ray.cli import options
from scd_ray.cli.console import progress_display
from scd_ray.report.text import harmless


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
    from scd_ray.models.folder import check_destination
    from scd_ray.storage import folder_at
    from scd_ray.training import train as training
    from scd_ray.training.recipe import chosen_recipe

    chosen = chosen_recipe(recipe, settings or (), seed, vectors)
    inputs, folder = [folder_at(address) for address in problems], folder_at(output)
    levels = training.levels_in(inputs) if chosen.per_level else {"": inputs}
    check_destination(folder, force)
    others = [folder_at(address) for address in pretrain or ()]
    with progress_display() as progress:
        experiments = training.prepare(chosen, levels, others, progress)
    for level, experiment in experiments.items():
        destination = folder_at(folder.address_of(level))
        with progress_display() as progress:
            manifest = training.train(chosen, experiment, destination, progress)
        print(
            harmless(
                f"Saved {destination.address}. On the development split: "
                f"{manifest.scores_in_words()}"
            )
        )
