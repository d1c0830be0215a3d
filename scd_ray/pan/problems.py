"""Problems with their truth."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

from scd_ray.documents.formats import PROBLEM, parse
from scd_ray.errors import DocumentError, UsageError
from scd_ray.storage import Folder, file_at

TRUTH = re.compile(r"(?P<folder>(?:.*/)?)truth-(?P<problem>problem-[^/]*)\.json")
_HELD_OUT = {"validation", "test"}


@dataclass(frozen=True)
class Problem:
    name: str
    paragraphs: list[str]
    truth: dict[str, Any]

    @property
    def changes(self) -> list[int]:
        return list(self.truth["changes"])

    @property
    def knows_authors(self) -> bool:
        """Whether `authors` tells of every pair of paragraphs, not only of neighbouring runs."""
        count = self.truth.get("authors")
        return "paragraph-authors" in self.truth or count in (2, sum(self.changes) + 1)

    @property
    def authors(self) -> list[int]:
        """From 0. Where the truth does not say who returns, each run has its own number."""
        if "paragraph-authors" in self.truth:
            return [author - 1 for author in self.truth["paragraph-authors"]]
        runs = [0, *accumulate(self.changes)]
        return [run % 2 for run in runs] if self.truth.get("authors") == 2 else runs

    @property
    def names(self) -> list[str]:
        """Who each author is across the corpus, if the truth says, as that of 2021 does."""
        ids = list(dict.fromkeys(self.truth.get("structure", ())))
        known = "site" in self.truth and len(ids) == len(set(self.authors))
        return [f"{self.truth['site']}/{id}" for id in ids] if known else []


def is_held_out(name: str) -> bool:
    return not _HELD_OUT.isdisjoint(name.split("/")[:-1])


def held_out_paragraphs(folder: Folder) -> Iterator[str]:
    """The text, never the truth, of `validation` and `test` folders: within it, or beside a
    folder called `train`."""
    parent, own = file_at(folder.address)
    if own == "train":
        folder = parent

    def read(name: str) -> list[str]:
        with suppress(DocumentError):
            return parse(folder.address_of(name), folder.read(name)).paragraphs
        return []

    names = [e.name for e in folder.entries() if is_held_out(e.name) and PROBLEM.search(e.name)]
    return chain.from_iterable(folder.each(read, names))


def read_json(folder: Folder, name: str) -> dict[str, Any]:
    """A truth or solution file, which must at least hold a list of changes."""
    try:
        content = json.loads(folder.read(name))
    except ValueError as error:
        raise DocumentError(f"not JSON ({error})") from error
    changes = content.get("changes") if isinstance(content, dict) else None
    if not isinstance(changes, list) or any(change not in (0, 1) for change in changes):
        raise DocumentError('"changes" must be a list of 0 and 1')
    return dict(content)


def training_problems(folder: Folder) -> tuple[list[Problem], list[str]]:
    """The problems outside `validation` and `test` subfolders, and why any were left out."""

    def read(truth: re.Match[str]) -> Problem | str:
        name = f"{truth['folder']}{truth['problem']}.txt"
        try:
            paragraphs = parse(folder.address_of(name), folder.read(name)).paragraphs
            problem = Problem(name, paragraphs, read_json(folder, truth[0]))
        except FileNotFoundError:
            raise UsageError(f"{folder.address_of(truth[0])} has no problem file") from None
        except DocumentError as error:
            return f"{name}: {error}"
        if not len(paragraphs) == len(problem.authors) == len(problem.changes) + 1:
            return f"{name}: {len(paragraphs)} paragraphs do not fit the truth"
        return problem if len(paragraphs) > 1 else f"{name}: only one paragraph"

    names = sorted(entry.name for entry in folder.entries() if not is_held_out(entry.name))
    results = folder.each(read, filter(None, map(TRUTH.fullmatch, names)))
    return [r for r in results if isinstance(r, Problem)], [
        r for r in results if isinstance(r, str)
    ]
