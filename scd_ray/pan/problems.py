"""Read a PAN dataset's problems together with their truth."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any, NamedTuple

from scd_ray.documents.formats import PROBLEM_NAME, parse
from scd_ray.errors import DocumentError, UsageError
from scd_ray.pan.editions import level_of
from scd_ray.storage import Folder, file_at

_TRUTH = re.compile(r"(?P<folder>(?:.*/)?)truth-(?P<problem>problem-[^/]*)\.json")
_HELD_OUT = {"validation", "test"}


class TruthFile(NamedTuple):
    """Where a truth file lies in a dataset, and which problem it answers."""

    name: str  # such as "easy/train/truth-problem-1.json"
    folder: str  # "easy/train/"
    problem: str  # "problem-1"

    @property
    def problem_name(self) -> str:
        """The name of the problem's text file, which lies beside the truth."""
        return f"{self.folder}{self.problem}.txt"

    @property
    def level(self) -> str:
        """The level that the file belongs to, or "" in a dataset without levels."""
        return level_of(self.name)


@dataclass(frozen=True)
class Problem:
    """One document of a PAN dataset, with the contents of its truth file."""

    name: str
    paragraphs: list[str]
    truth: dict[str, Any]

    @property
    def changes(self) -> list[int]:
        """For each boundary between paragraphs, 1 if the author changes there and 0 if not."""
        return list(self.truth["changes"])

    @property
    def knows_authors(self) -> bool:
        """Whether the truth settles, for any two paragraphs, if they have the same author."""
        count = self.truth.get("authors")
        # The changes alone settle it if two authors take turns, or if no author returns.
        return "paragraph-authors" in self.truth or count in (2, sum(self.changes) + 1)

    @property
    def authors(self) -> list[int]:
        """Each paragraph's author, numbered from 0.

        If the truth does not say who returns, each run of paragraphs has a number of its own.
        """
        if "paragraph-authors" in self.truth:
            return [author - 1 for author in self.truth["paragraph-authors"]]
        runs = [0, *accumulate(self.changes)]
        return [run % 2 for run in runs] if self.truth.get("authors") == 2 else runs

    @property
    def names(self) -> list[str]:
        """Each author's name across the corpus, if the truth gives them, as that of 2021 does."""
        ids = list(dict.fromkeys(self.truth.get("structure", ())))
        known = "site" in self.truth and len(ids) == len(set(self.authors))
        return [f"{self.truth['site']}/{id}" for id in ids] if known else []


def truth_files(folder: Folder) -> list[TruthFile]:
    """List the truth files in a folder and its subfolders, in the order of their names."""
    matches = map(_TRUTH.fullmatch, sorted(entry.name for entry in folder.entries()))
    return [TruthFile(match[0], match["folder"], match["problem"]) for match in matches if match]


def is_held_out(name: str) -> bool:
    """Tell whether a file lies within a folder called `validation` or `test`."""
    return not _HELD_OUT.isdisjoint(name.split("/")[:-1])


def held_out_paragraphs(folder: Folder) -> Iterator[str]:
    """Return the paragraphs of a dataset's held-out problems, without reading their truth.

    They are those in `validation` and `test` folders within the given folder, or beside it if it is
    called `train`.
    """
    parent, folder_name = file_at(folder.address)
    if folder_name == "train":
        folder = parent

    def read(name: str) -> list[str]:
        with suppress(DocumentError):
            return parse(folder.address_of(name), folder.read(name)).paragraphs
        return []

    names = [
        e.name for e in folder.entries() if is_held_out(e.name) and PROBLEM_NAME.search(e.name)
    ]
    return chain.from_iterable(folder.each(read, names))


def read_json(folder: Folder, name: str) -> dict[str, Any]:
    """Read a truth or solution file, which must at least hold a list of changes."""
    try:
        content = json.loads(folder.read(name))
    except ValueError as error:
        raise DocumentError(f"not JSON ({error})") from error
    changes = content.get("changes") if isinstance(content, dict) else None
    if not isinstance(changes, list) or any(change not in (0, 1) for change in changes):
        raise DocumentError('"changes" must be a list of 0 and 1')
    return dict(content)


def training_problems(folder: Folder) -> tuple[list[Problem], list[str]]:
    """Return the problems that are not held out, and the reason for each that was unusable."""

    def read(truth: TruthFile) -> Problem | str:
        name = truth.problem_name
        try:
            paragraphs = parse(folder.address_of(name), folder.read(name)).paragraphs
            problem = Problem(name, paragraphs, read_json(folder, truth.name))
        except FileNotFoundError:
            raise UsageError(f"{folder.address_of(truth.name)} has no problem file") from None
        except DocumentError as error:
            return f"{name}: {error}"
        if not len(paragraphs) == len(problem.authors) == len(problem.changes) + 1:
            return f"{name}: {len(paragraphs)} paragraphs do not fit the truth"
        return problem if len(paragraphs) > 1 else f"{name}: only one paragraph"

    truths = [truth for truth in truth_files(folder) if not is_held_out(truth.name)]
    outcomes = folder.each(read, truths)
    problems = [outcome for outcome in outcomes if isinstance(outcome, Problem)]
    reasons = [outcome for outcome in outcomes if isinstance(outcome, str)]
    return problems, reasons
