"""From a recipe and its data to a saved model."""

from collections import defaultdict
from collections.abc import Sequence

from scd_ray.errors import UsageError
from scd_ray.models.folder import save
from scd_ray.models.manifest import Manifest
from scd_ray.pan.editions import level_of
from scd_ray.pan.problems import Problem, held_out_paragraphs, training_problems
from scd_ray.progress import Progress
from scd_ray.storage import Folder, folder_at
from scd_ray.training.experiment import Experiment, require_problems
from scd_ray.training.general.sources import read_sources, sources_in
from scd_ray.training.recipe import Recipe
from scd_ray.training.settings import (
    BenchmarkSettings,
    DeibelSettings,
    GeneralSettings,
    NathSettings,
    Settings,
)


def levels_in(inputs: list[Folder]) -> dict[str, list[Folder]]:
    """Each of PAN's levels with its folders, or the inputs as they are if they have no levels."""
    levels = defaultdict(list)
    for folder in inputs:
        for level in sorted({level_of(entry.name) for entry in folder.entries()} - {""}):
            levels[level].append(folder_at(folder.address_of(level)))
    return levels or {"": inputs}


def prepare(
    recipe: Recipe, levels: dict[str, list[Folder]], pretrain: list[Folder], progress: Progress
) -> dict[str, Experiment]:
    """Read the data and compute its features. TensorFlow is imported once the data is found."""
    settings = recipe.settings
    if pretrain and not (isinstance(settings, BenchmarkSettings) and settings.pretraining_epochs):
        raise UsageError(
            f"{recipe.name} does not pretrain; --pretrain is for pan21 to pan25, with "
            "pretraining_epochs above 0"
        )
    progress("Reading")
    problems, left_out = {}, {}
    for level, folders in levels.items():
        problems[level], left_out[level] = _read(folders, progress)
        if not isinstance(settings, GeneralSettings):
            require_problems(len(problems[level]))
    others = _read(pretrain, progress)[0]
    if pretrain:
        require_problems(len(others))

    progress("Computing features")
    if isinstance(settings, BenchmarkSettings):
        from scd_ray.training.allpairs.benchmark import benchmark_experiments

        folders = [folder for group in levels.values() for folder in group]
        held_out = (text for folder in folders for text in held_out_paragraphs(folder))
        experiments = benchmark_experiments(problems, others, held_out, settings)
    else:
        experiments = {
            level: _experiment(settings, levels[level], problems[level]) for level in levels
        }
    for level, experiment in experiments.items():
        experiment.training_data |= {
            "problems": len(problems[level]),
            "problems_left_out": left_out[level],
        }
    if (removed := experiment.training_data.get("removed_as_held_out")) is not None:
        note = f"left {removed:,} paragraphs out of pretraining for repeating held-out text"
        progress("Computing features", note=note)
    return experiments


def train(recipe: Recipe, experiment: Experiment, output: Folder, progress: Progress) -> Manifest:
    experiment.pretrain(recipe, progress)
    training = experiment.start(recipe)
    progress("Training", 0, recipe.settings.epochs)
    for epoch, score in enumerate(training.epochs(), start=1):
        progress("Training", epoch, recipe.settings.epochs, f"development score {score:.3f}")
    progress("Saving")
    manifest, files = training.finish()
    save(manifest, files, output)
    return manifest


def _read(folders: Sequence[Folder], progress: Progress) -> tuple[list[Problem], int]:
    """The usable problems, and how many were not."""
    problems: list[Problem] = []
    skipped: list[str] = []
    for folder in folders:
        if not next(folder.entries(), None):
            raise UsageError(f"there are no files in {folder.address}")
        usable, unusable = training_problems(folder)
        problems, skipped = problems + usable, skipped + unusable
    if skipped:
        progress("Reading", note=f"left out {len(skipped)} problems, such as {skipped[0]}")
    return problems, len(skipped)


def _experiment(settings: Settings, inputs: list[Folder], problems: list[Problem]) -> Experiment:
    if isinstance(settings, DeibelSettings):
        from scd_ray.training.papers.deibel import DeibelExperiment

        return DeibelExperiment(problems, settings)
    if isinstance(settings, NathSettings):
        from scd_ray.training.papers.nath import NathExperiment

        return NathExperiment(problems, settings)
    sources = [source for folder in inputs for source in read_sources(folder)]
    from scd_ray.training.general.experiment import GeneralExperiment

    assert isinstance(settings, GeneralSettings)
    return GeneralExperiment([*sources, *sources_in(problems)], settings)
