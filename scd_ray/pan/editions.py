"""How each year's organisers lay out their data and report their scores."""

from collections.abc import Iterable
from dataclasses import dataclass

from scd_ray.errors import UsageError

_LEVELS = ("easy", "medium", "hard")
_DATASETS = ("dataset1", "dataset2", "dataset3")
LEVEL_FOLDERS = ("dataset-narrow", "dataset-wide", *_DATASETS, *_LEVELS)


@dataclass(frozen=True)
class Edition:
    year: int
    levels: tuple[str, ...]  # subfolders; a level's place gives its task's number

    @property
    def result_file(self) -> str:
        return "evaluation.txt" if self.year <= 2021 else "evaluation.prototext"

    def tasks(self, level: str) -> tuple[str, ...]:
        if self.year <= 2021:
            return ("multi-author", "changes", "paragraph-authors")[: self.year - 2018]
        return ("paragraph-authors",) if (self.year, level) == (2022, "dataset2") else ("changes",)

    def labels(self, task: str) -> range | None:
        """Those that the macro average is over; None for all that occur."""
        if task == "paragraph-authors":
            return range(1, 5 if self.year == 2021 else 6)
        return range(2) if task == "changes" and self.year >= 2021 else None


EDITIONS = {
    2020: Edition(2020, ("dataset-narrow", "dataset-wide")),
    2021: Edition(2021, ()),
    2022: Edition(2022, _DATASETS),
    2023: Edition(2023, _DATASETS),
    **{year: Edition(year, _LEVELS) for year in (2024, 2025, 2026)},
}


def edition_of(year: int) -> Edition:
    if year not in EDITIONS:
        raise UsageError(f"there is no edition {year}; choose from 2020 to 2026")
    return EDITIONS[year]


def level_of(name: str) -> str:
    top = name.partition("/")[0]
    return top if top in LEVEL_FOLDERS else ""


def level_folders(names: Iterable[str]) -> dict[str, str]:
    """For each level, the one folder with its problems: `easy`, or `easy/<split>`."""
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
