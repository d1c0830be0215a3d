"""Tell whose a file is from its name in an export of Canvas, Moodle or Blackboard."""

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
    """A student, as far as the name of a submitted file identifies one."""

    name: str
    identifier: str | None = None  # within one export
    has_stable_id: bool = False  # whether the identifier is the same in every export
    user_name: str | None = None  # only Blackboard gives one

    @property
    def spellings(self) -> set[str]:
        """The forms in which another export may name this student, such as Canvas's "doejane"."""
        plain = unicodedata.normalize("NFKD", self.name.casefold())
        words = re.findall(r"[^\W_]+", "".join(c for c in plain if not unicodedata.combining(c)))
        rotations = {"".join(words[at:] + words[:at]) for at in range(len(words))}
        return rotations | ({self.user_name.casefold()} if self.user_name else set())

    def may_be(self, other: "Student") -> bool:
        """Tell whether a student from another export could be this one, by id or else by name."""
        is_same_platform = bool(self.user_name) == bool(other.user_name)
        if self.has_stable_id and other.has_stable_id and is_same_platform:
            return self.identifier == other.identifier
        return not self.spellings.isdisjoint(other.spellings)


def student_and_title(path: str) -> tuple[Student, str]:
    """Return a file's student, and the name that the student gave the file.

    If the path is not in a known export's form, its first folder names the student, or else the
    file's own name does.
    """
    file = PurePosixPath(path)
    if found := _MOODLE.search(path):
        return Student(found["name"], found["id"]), found["file"] or file.name
    if found := _BLACKBOARD.search(path):
        user_name = found["name"]
        student = Student(user_name, user_name, has_stable_id=True, user_name=user_name)
        return student, found["file"] or file.name
    if found := _CANVAS.search(path):
        return Student(found["name"], found["id"], has_stable_id=True), found["file"]
    folder, slash, rest = path.partition("/")
    if slash:
        return Student(folder), rest
    return Student(file.stem), path


def is_blackboard_receipt(path: str) -> bool:
    """Tell whether a file is the receipt that Blackboard adds to each attempt."""
    return bool((found := _BLACKBOARD.search(path)) and not found["file"])
