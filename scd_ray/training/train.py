"""From a recipe and its data to a saved model."""

from collections import defaultdict
from collections.abc import Sequence

from scd_ray.errors import UsageError
from scd_ray.models.folder import save
from scd_ray.models.manifest import Manifest
from scd_ray.pan.editions import level_of
from scd_ray.pan.problems import Problem, training_problems
from scd_ray.progress import Progress
from scd_ray.storage import Folder, folder_at
from scd_ray.training.allpairs.sources import read_sources, sources_in
from scd_ray.training.experiment import Experiment, require_problems
from scd_ray.training.recipe import Recipe
from scd_ray.training.settings import AllPairsSettings, DeibelSettings, NathSettings


def levels_in(inputs: list[Folder]) -> dict[str, list[Folder]]:
    """Each of PAN's levels with its folders, or the inputs as they are if they have no levels."""
    levels = defaultdict(list)
    for folder in inputs:
        for level in sorted({level_of(entry.name) for entry in folder.entries()} - {""}):
            levels[level].append(folder_at(folder.address_of(level)))
    return levels or {"": inputs}


def prepare(recipe: Recipe, inputs: Sequence[Folder], progress: Progress) -> Experiment:
    """Read the data and compute its features. TensorFlow is imported once the data is found."""
    progress("Reading")
    problems: list[Problem] = []
    skipped: list[str] = []
    for folder in inputs:
        if not next(folder.entries(), None):
            raise UsageError(f"there are no files in {folder.address}")
        usable, unusable = training_problems(folder)
        problems, skipped = problems + usable, skipped + unusable
    if skipped:
        progress("Reading", note=f"left out {len(skipped)} problems, such as {skipped[0]}")
    progress("Computing features")
    experiment = _experiment(recipe, inputs, problems)
    experiment.training_data |= {"problems": len(problems), "problems_left_out": len(skipped)}
    return experiment


def train(recipe: Recipe, experiment: Experiment, output: Folder, progress: Progress) -> Manifest:
    training = experiment.start(recipe)
    progress("Training", 0, recipe.settings.epochs)
    for epoch, score in enumerate(training.epochs(), start=1):
        progress("Training", epoch, recipe.settings.epochs, f"development score {score:.3f}")
    progress("Saving")
    manifest, files = training.finish()
    save(manifest, files, output)
    return manifest


def _experiment(recipe: Recipe, inputs: Sequence[Folder], problems: list[Problem]) -> Experiment:
    settings = recipe.settings
    if isinstance(settings, AllPairsSettings) and settings.real_documents:
        sources = [source for folder in inputs for source in read_sources(folder)]
        from scd_ray.training.allpairs.general import GeneralExperiment

        return GeneralExperiment([*sources, *sources_in(problems)], settings)
    require_problems(len(problems))
    if isinstance(settings, DeibelSettings):
        from scd_ray.training.papers.deibel import DeibelExperiment

        return DeibelExperiment(problems, settings)
    if isinstance(settings, NathSettings):
        from scd_ray.training.papers.nath import NathExperiment

        return NathExperiment(problems, settings)
    from scd_ray.training.allpairs.benchmark import BenchmarkExperiment

    assert isinstance(settings, AllPairsSettings)
    return BenchmarkExperiment(problems, settings)
