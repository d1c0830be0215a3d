"""Texts by one author each, from which problems can be composed."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from scd_ray.arrays import Array
from scd_ray.errors import UsageError
from scd_ray.pan.problems import Problem, is_held_out
from scd_ray.storage import Folder
from scd_ray.training.allpairs.composing import Passage

PAN_GENRE = "pan"
_CHAT_FOLDER = "chat-models"
_LONGEST_PASSAGE = 40  # a book is cut up, so that its parts can be near other books' parts


class Origin(Enum):
    """Who or what wrote a source text."""

    PERSON = auto()
    CHAT_MODEL = auto()
    UNEDITED_COPY = auto()  # of a person's text, with made-up slips


class Source(NamedTuple):
    """One text by one author."""

    genre: str
    author: str
    paragraphs: list[str]
    work: str | None = None  # the book or article that the text is from, if that is known
    origin: Origin = Origin.PERSON

    @property
    def group(self) -> str | Origin:
        """The genre of a person's text. All the chat models' texts count as one more."""
        return self.genre if self.origin is Origin.PERSON else self.origin


def read_sources(folder: Folder) -> Iterator[Source]:
    """Read the folder's JSON Lines files, each a genre, without the lines of other splits."""
    for name in sorted(entry.name for entry in folder.entries()):
        if not name.endswith(".jsonl") or is_held_out(name):
            continue
        path = PurePosixPath(folder.address_of(name))
        for number, line in enumerate(folder.read(name).splitlines(), start=1):
            try:
                text = json.loads(line) if line.strip() else {"split": None}
                if text.get("split", "train") == "train":
                    yield _source(text, path)
            except (ValueError, KeyError, TypeError, AttributeError):
                raise UsageError(
                    f"{folder.address_of(name)}, line {number}: expected a JSON object with "
                    '"author" and "paragraphs", a list of strings'
                ) from None


def sources_in(problems: list[Problem]) -> Iterator[Source]:
    """Yield each author's part of each problem as a source text."""
    for problem in problems:
        if not problem.knows_authors:
            continue
        parts = defaultdict(list)
        for author, paragraph in zip(problem.authors, problem.paragraphs, strict=True):
            parts[author].append(paragraph)
        names = problem.names
        for author, paragraphs in parts.items():
            name = names[author] if names else f"{problem.name}/{author}"
            yield Source(PAN_GENRE, name, paragraphs)


def paragraphs_of(sources: Sequence[Source]) -> list[str]:
    """List all the sources' paragraphs, in order."""
    return [text for source in sources for text in source.paragraphs]


def texts_of(sources: Sequence[Source]) -> list[Passage]:
    """Return each source whole, as row numbers in `paragraphs_of(sources)`."""
    ends = np.cumsum([len(source.paragraphs) for source in sources])
    return [
        Passage(np.arange(end - len(source.paragraphs), end), source.genre, source.author, number)
        for number, (source, end) in enumerate(zip(sources, ends, strict=True))
    ]


def passages_of(texts: Sequence[Passage]) -> list[Passage]:
    """Cut long texts into passages of like length."""
    return [
        text._replace(rows=rows)
        for text in texts
        for rows in np.array_split(text.rows, math.ceil(len(text.rows) / _LONGEST_PASSAGE))
    ]


def random_run(rows: Array, length: int, random: np.random.Generator) -> Array:
    """Draw a run of consecutive rows, or take them all if they are too few."""
    start = random.integers(max(0, len(rows) - length) + 1)
    return rows[start : start + length]


def _source(text: dict[str, Any], path: PurePosixPath) -> Source:
    paragraphs = text["paragraphs"]
    if not isinstance(paragraphs, list) or not all(isinstance(p, str) for p in paragraphs):
        raise TypeError
    genre = path.parent.name if path.stem == "train" else path.stem
    return Source(
        f"{genre}-fiction" if text.get("fiction") else genre,
        str(text["author"]),
        paragraphs,
        str(text["work"]) if "work" in text else None,
        Origin.CHAT_MODEL if path.parent.name == _CHAT_FOLDER else Origin.PERSON,
    )
