"""Tell whose a file is from its name, as Canvas, Moodle and Blackboard export them."""

import re
import unicodedata
from pathlib import PurePosixPath
from typing import NamedTuple

# Jane Doe_123456_assignsubmission_file_/essay.docx, with or without the folder
_MOODLE = re.compile(
    r"(?:^|/)(?P<name>[^/]+?)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)_?/?(?P<file>.*)"
)
# Essay 1_jdoe_attempt_2026-10-01-09-30-00_essay.docx, and its receipt: ..._attempt_<time>.txt
_BLACKBOARD = re.compile(r"(?:^|/)[^/_]*_(?P<name>[^/]+)_attempt_[\d-]{19}(?:_(?P<file>.+)|\.txt)$")
# doejane_123456_7890123_essay.docx, doejane_LATE_123456_..., or doejane_123456_text.html.
# A date in a name, as in essay_2026_10_01.docx, is no such pair of numbers.
_CANVAS = re.compile(
    r"(?:^|/)(?P<name>[^/_\d][^/_]*)_(?:late_)?(?!20\d\d[01]\d[0-3]\d_)(?P<id>\d\d+)_"
    r"(?:\d{3,}_|(?=text\.html|link\.html))(?P<file>[^/]+)$",
    re.I,
)


class Student(NamedTuple):
    name: str
    identifier: str | None = None  # within one export
    is_lasting: bool = False  # whether the identifier is the same in every export
    alias: str | None = None  # a user name

    @property
    def spellings(self) -> set[str]:
        """The forms in which another export may name this student. Canvas has "doejane"."""
        plain = unicodedata.normalize("NFKD", self.name.casefold())
        words = re.findall(r"[^\W_]+", "".join(c for c in plain if not unicodedata.combining(c)))
        turns = {"".join(words[at:] + words[:at]) for at in range(len(words))}
        return turns | ({self.alias.casefold()} if self.alias else set())

    def may_be(self, other: "Student") -> bool:
        if self.is_lasting and other.is_lasting and bool(self.alias) == bool(other.alias):
            return self.identifier == other.identifier
        return not self.spellings.isdisjoint(other.spellings)


def student_and_title(path: str) -> tuple[Student, str]:
    """Give a file's student, and the name that the student gave it.

    Outside those exports, the student is the first folder or else the file's name.
    """
    file = PurePosixPath(path)
    if found := _MOODLE.search(path):
        return Student(found["name"], found["id"]), found["file"] or file.name
    if found := _BLACKBOARD.search(path):
        return Student(found["name"], found["name"], True, found["name"]), found[
            "file"
        ] or file.name
    if found := _CANVAS.search(path):
        return Student(found["name"], found["id"], True), found["file"]
    folder, slash, rest = path.partition("/")
    return (Student(folder), rest) if slash else (Student(file.stem), path)


def is_blackboard_receipt(path: str) -> bool:
    return bool((found := _BLACKBOARD.search(path)) and not found["file"])
