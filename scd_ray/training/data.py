"""Read the problems that a model is trained on."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from scd_ray.errors import UsageError
from scd_ray.pan.editions import level_of
from scd_ray.pan.problems import Problem, training_problems
from scd_ray.progress import Progress
from scd_ray.storage import Folder, folder_at

_FEWEST_PROBLEMS = 10


class ProblemSet(NamedTuple):
    """The usable problems of some folders."""

    folders: Sequence[Folder]
    problems: list[Problem]
    left_out: int  # problems that could not be used

    @classmethod
    def read(cls, folders: Sequence[Folder], progress: Progress) -> "ProblemSet":
        """Read every problem that is not held out, and tell the user of any that are unusable."""
        problems: list[Problem] = []
        reasons: list[str] = []
        for folder in folders:
            if not next(folder.entries(), None):
                raise UsageError(f"there are no files in {folder.address}")
            usable, unusable = training_problems(folder)
            problems += usable
            reasons += unusable
        if reasons:
            progress("Reading", note=f"left out {len(reasons)} problems, such as {reasons[0]}")
        return cls(folders, problems, len(reasons))

    def enough_problems(self) -> list[Problem]:
        """Return the problems, or refuse if they are too few to train on."""
        if len(self.problems) < _FEWEST_PROBLEMS:
            raise UsageError(
                f"found {len(self.problems)} usable problems, and training needs at least "
                f"{_FEWEST_PROBLEMS}: each is a problem-N.txt with its truth-problem-N.json"
            )
        return self.problems


def levels_in(inputs: list[Folder]) -> dict[str, list[Folder]]:
    """Group the inputs' subfolders by PAN's level. Inputs without levels are the level ""."""
    levels = defaultdict(list)
    for folder in inputs:
        for level in sorted({level_of(entry.name) for entry in folder.entries()} - {""}):
            levels[level].append(folder_at(folder.address_of(level)))
    return levels or {"": inputs}
