"""Describe how each year's edition of the PAN task lays out its data and reports its scores."""

from collections.abc import Iterable
from dataclasses import dataclass

from scd_ray.errors import UsageError

# A level is a part of an edition's data that has a folder and a score of its own.
LEVELS_2020 = ("dataset-narrow", "dataset-wide")
_LEVELS_2022 = ("dataset1", "dataset2", "dataset3")
LEVELS_2024 = ("easy", "medium", "hard")
LEVEL_FOLDERS = (*LEVELS_2020, *_LEVELS_2022, *LEVELS_2024)
AUTHORS_LEVEL = "dataset2"  # in 2022, the only one that asks who wrote each paragraph


@dataclass(frozen=True)
class Edition:
    """The rules of one year's task."""

    year: int
    levels: tuple[str, ...]  # subfolders; a level's place gives its task's number

    @property
    def result_file(self) -> str:
        """The name of the file that the official evaluator writes."""
        return "evaluation.txt" if self.year <= 2021 else "evaluation.prototext"

    def tasks(self, level: str) -> tuple[str, ...]:
        """Return the keys of a solution file that are scored at a level."""
        if self.year == 2020:
            return ("multi-author", "changes")
        if self.year == 2021:
            return ("multi-author", "changes", "paragraph-authors")
        if self.year == 2022 and level == AUTHORS_LEVEL:
            return ("paragraph-authors",)
        return ("changes",)

    def labels(self, task: str) -> range | None:
        """Return the labels that a task's macro average is over, or None for all that occur."""
        if task == "paragraph-authors":
            most_authors = 4 if self.year == 2021 else 5
            return range(1, most_authors + 1)
        return range(2) if task == "changes" and self.year >= 2021 else None


EDITIONS = {
    2020: Edition(2020, LEVELS_2020),
    2021: Edition(2021, ()),
    2022: Edition(2022, _LEVELS_2022),
    2023: Edition(2023, _LEVELS_2022),
    **{year: Edition(year, LEVELS_2024) for year in (2024, 2025, 2026)},
}


def edition_of(year: int) -> Edition:
    """Return the edition of a year, or refuse a year that is not known."""
    if year not in EDITIONS:
        raise UsageError(f"there is no edition {year}; choose from 2020 to 2026")
    return EDITIONS[year]


def level_of(name: str) -> str:
    """Return the level that a file's first folder names, or "" if it names none."""
    top = name.partition("/")[0]
    return top if top in LEVEL_FOLDERS else ""


def level_folders(names: Iterable[str]) -> dict[str, str]:
    """Return the folder to score for each level, such as `easy` or `easy/validation`.

    A training split is chosen only if it is the level's only one.
    """
    found: dict[str, set[str]] = {}
    for name in names:
        folder, _, file = name.rpartition("/")
        if level_of(name) and file.startswith("problem-"):
            found.setdefault(level_of(name), set()).add(folder)
    chosen = {}
    for level, folders in sorted(found.items()):
        scored = {folder for folder in folders if not folder.endswith("/train")} or folders
        if len(scored) > 1:
            raise UsageError(
                f"{level} has several splits to score, {', '.join(sorted(scored))}; name one as "
                f"the input"
            )
        chosen[level] = scored.pop()
    return chosen
