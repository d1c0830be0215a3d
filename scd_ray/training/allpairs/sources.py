"""Texts by one author each, from which problems can be composed."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from scd_ray.errors import UsageError
from scd_ray.pan.problems import Problem, is_held_out
from scd_ray.storage import Folder

PAN_GENRE = "pan"


class Source(NamedTuple):
    genre: str
    author: str
    paragraphs: list[str]


def read_sources(folder: Folder) -> Iterator[Source]:
    """A JSON Lines file is a genre. Lines whose `split` is not `train` are never used."""
    for name in sorted(entry.name for entry in folder.entries()):
        if not name.endswith(".jsonl") or is_held_out(name):
            continue
        for number, line in enumerate(folder.read(name).splitlines(), start=1):
            try:
                text = json.loads(line) if line.strip() else {"split": None}
                if text.get("split", "train") == "train":
                    paragraphs = text["paragraphs"]
                    if not isinstance(paragraphs, list) or not all(map(_is_text, paragraphs)):
                        raise TypeError
                    yield Source(PurePosixPath(name).stem, str(text["author"]), paragraphs)
            except (ValueError, KeyError, TypeError, AttributeError):
                raise UsageError(
                    f"{folder.address_of(name)}, line {number}: expected a JSON object with "
                    '"author" and "paragraphs", a list of strings'
                ) from None


def sources_in(problems: list[Problem]) -> Iterator[Source]:
    """Each author's part of each problem."""
    for problem in problems:
        parts = defaultdict(list)
        for author, paragraph in zip(problem.authors, problem.paragraphs, strict=True):
            parts[author].append(paragraph)
        names = problem.names
        for author, paragraphs in parts.items() if problem.knows_authors else ():
            name = names[author] if names else f"{problem.name}/{author}"
            yield Source(PAN_GENRE, name, paragraphs)


def _is_text(value: object) -> bool:
    return isinstance(value, str)
