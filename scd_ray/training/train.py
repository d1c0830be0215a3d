"""Train a recipe on its data, and save the model."""

from collections.abc import Iterator

from scd_ray.errors import UsageError
from scd_ray.kinds import KINDS, load_class
from scd_ray.models.manifest import Manifest
from scd_ray.progress import Progress
from scd_ray.storage import Folder, folder_at
from scd_ray.training.data import ProblemSet, levels_in
from scd_ray.training.experiment import Experiment
from scd_ray.training.recipe import Recipe
from scd_ray.training.saving import check_destination, save


def train_models(
    recipe: Recipe,
    inputs: list[Folder],
    pretraining: list[Folder],
    output: Folder,
    overwrite: bool,
    progress: Progress,
) -> Iterator[tuple[str, Manifest]]:
    """Train one model, or one for each level, and yield the address and manifest of each."""
    levels = levels_in(inputs) if recipe.per_level else {"": inputs}
    check_destination(output, overwrite)
    for level, experiment in prepare(recipe, levels, pretraining, progress).items():
        destination = folder_at(output.address_of(level))
        yield destination.address, fit_and_save(recipe, experiment, destination, progress)


def prepare(
    recipe: Recipe, levels: dict[str, list[Folder]], pretraining: list[Folder], progress: Progress
) -> dict[str, Experiment]:
    """Read the data of each level, and compute its features."""
    if pretraining and not getattr(recipe.settings, "pretraining_epochs", 0):
        raise UsageError(
            f"{recipe.name} does not pretrain; --pretrain is for pan21 to pan25, with "
            "pretraining_epochs above 0"
        )
    progress("Reading")
    sets = {level: ProblemSet.read(folders, progress) for level, folders in levels.items()}
    others = ProblemSet.read(pretraining, progress).enough_problems() if pretraining else []

    progress("Computing features")
    kind: type[Experiment] = load_class(KINDS[recipe.kind].experiment)
    experiments = kind.for_levels(sets, others, recipe.settings, progress)
    for level, experiment in experiments.items():
        experiment.training_data["problems"] = len(sets[level].problems)
        experiment.training_data["problems_left_out"] = sets[level].left_out
    return experiments


def fit_and_save(
    recipe: Recipe, experiment: Experiment, output: Folder, progress: Progress
) -> Manifest:
    """Fit one model through all its epochs, and save it."""
    training = experiment.start(recipe, progress)
    progress("Training", 0, recipe.settings.epochs)
    for epoch, score in enumerate(training.epochs(), start=1):
        progress("Training", epoch, recipe.settings.epochs, f"development score {score:.3f}")
    progress("Saving")
    manifest, files = training.finish()
    save(manifest, files, output)
    return manifest
