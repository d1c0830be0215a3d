"""Read a class's submissions from a folder or a zip, which is never unpacked to disk."""

import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from scd_ray.batch.names import printable
from scd_ray.documents.corpus import Corpus
from scd_ray.documents.document import MOST_BYTES, Breaks, Document, within_limit
from scd_ray.documents.formats import ENDINGS, ending_of, parse
from scd_ray.documents.plain import decode
from scd_ray.documents.rows import Columns
from scd_ray.errors import DocumentError, StorageError, UsageError
from scd_ray.progress import Progress
from scd_ray.review.students import Student, is_blackboard_receipt, student_and_title
from scd_ray.storage import Folder

MOST_FILES = 20_000
MOST_UNPACKED_BYTES = 5_000_000_000
MOST_CHARACTERS = 200_000_000  # of all the documents, which are held together
_RECEIPT_NAME = re.compile(r"^Name: *(.+?) *\(([^()]*)\)\s*$", re.M)
_RECEIPT_TEXT = re.compile(r"^Submission Field:\s*(.*?)\s*^Comments:", re.M | re.S)
_UTF8_NAMES = 0x800  # the flag by which a zip says that a name is in UTF-8


@dataclass(frozen=True)
class Submission:
    """One file that a student handed in, with its document or the reason why it was not read."""

    name: str  # its path in the folder or zip
    student: Student
    title: str
    document: Document | None = None
    error: str | None = None  # why it was not read


class _File(NamedTuple):
    """A file in a folder or a zip, which is read only when it is needed."""

    name: str
    size: int
    read: Callable[[], bytes]


def read_submissions(
    address: str,
    output: Folder,
    breaks: Breaks,
    progress: Progress,
    students: Collection[Student] = (),
) -> list[Submission]:
    """Read every submitted file at an address, skipping any that lie in the `output` folder.

    When reading earlier work, pass the class's `students`, so that one student's folder is not
    taken for the folder of the whole class.
    """
    corpus = Corpus.at([address], Columns())
    submissions: list[Submission] = []
    characters = 0
    with _open_files(corpus, output) as files:
        if not files:
            raise UsageError(f"{corpus.address} holds no submissions")
        common = _common_folder([file.name for file in files], students)
        for done, file in enumerate(files):
            progress("Reading", done, len(files))
            submission = _read(file, file.name.removeprefix(common), breaks)
            submissions.append(submission)
            if submission.document:
                characters += len(submission.document.text)
            _check_limit(characters, MOST_CHARACTERS, "characters", corpus)
    return _with_receipts_applied(submissions)


@contextmanager
def _open_files(corpus: Corpus, output: Folder) -> Iterator[list[_File]]:
    """List the files of a folder or a zip. A zip stays open for as long as the context lasts."""
    if not (corpus.only_file and ending_of(corpus.only_file) == "zip"):
        output_address = output.address_of("")
        files = [
            _File(entry.name, entry.size, partial(corpus.read, entry))
            for entry in corpus.entries()
            if not corpus.address_of(entry.name).startswith(output_address)
        ]
        yield _submitted(files, corpus)
        return
    folder, name = corpus.locate(corpus.only_file)
    try:
        with folder.open(name) as stream, zipfile.ZipFile(stream) as archive:
            parts = [part for part in archive.infolist() if not part.is_dir()]
            size = sum(part.file_size for part in parts)
            _check_limit(size, MOST_UNPACKED_BYTES, "bytes unpacked", corpus)
            files = [_File(_name_of(p), p.file_size, partial(_unpack, archive, p)) for p in parts]
            yield _submitted(files, corpus)
    except zipfile.BadZipFile as error:
        raise UsageError(f"{corpus.address} is cut off or damaged; download it again") from error


def _submitted(files: list[_File], corpus: Corpus) -> list[_File]:
    """Return the files in the order of their names, without those that a corpus passes over."""
    kept = [file for file in files if not corpus.is_passed_over(file.name)]
    _check_limit(len(kept), MOST_FILES, "files", corpus)
    return sorted(kept, key=lambda file: file.name)


def _check_limit(amount: int, limit: int, unit: str, corpus: Corpus) -> None:
    if amount > limit:
        raise UsageError(
            f"{corpus.address} is too large: {amount:,} {unit}, and the limit is {limit:,}"
        )


def _name_of(part: zipfile.ZipInfo) -> str:
    """Return the name of a file in a zip, where many programs use UTF-8 without saying so."""
    name = part.filename.replace("\\", "/")
    if not part.flag_bits & _UTF8_NAMES:
        with suppress(UnicodeError):
            return name.encode("cp437").decode()
    return name


def _unpack(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bytes:
    try:
        with archive.open(part) as file:
            return file.read(part.file_size)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise DocumentError("it is damaged in the zip, or locked with a password") from error


def _common_folder(names: list[str], students: Collection[Student]) -> str:
    """Return the leading folders that all the files share, which name the class and no student."""
    common = names[0][: names[0].rfind("/") + 1]
    while common and not all(name.startswith(common) for name in names):
        common = common[: common.rfind("/", 0, -1) + 1]
    last = common.rstrip("/").rpartition("/")[2]
    if last and any(Student(last).may_be(student) for student in students):
        return common.removesuffix(f"{last}/")  # only one student has earlier work
    return "" if "_assignsubmission_" in common else common  # such a Moodle folder names a student


def _read(file: _File, path: str, breaks: Breaks) -> Submission:
    """Read one file, keeping any error in the submission. `path` lacks the common folder."""
    student, title = student_and_title(printable(path))
    submission = Submission(printable(file.name), student, title)
    try:
        if (ending := ending_of(path)) not in ENDINGS:
            raise DocumentError(f"files of this kind (.{ending[:20]}) are not read")
        within_limit(file.size, MOST_BYTES, "bytes")
        if is_blackboard_receipt(path):
            return _from_receipt(submission, decode(file.read()), breaks)
        # Under its ending alone, since a student's file may be named like one of PAN's problems.
        return replace(submission, document=parse(f"file.{ending}", file.read(), breaks))
    except (DocumentError, StorageError) as error:
        return replace(submission, error=str(error))


def _from_receipt(receipt: Submission, text: str, breaks: Breaks) -> Submission:
    """Take the student's full name, and any text typed into the form, from Blackboard's receipt."""
    if name := _RECEIPT_NAME.search(text):
        # Its user name is surer than the file's, where the assignment's title may run into it.
        student = receipt.student._replace(name=name[1], identifier=name[2])
        receipt = replace(receipt, student=student)
    typed = _RECEIPT_TEXT.search(text)
    if not typed or not typed[1] or typed[1].startswith("There is no student submission"):
        return receipt
    document = parse("typed.html" if "</p>" in typed[1] else "typed.txt", typed[1].encode(), breaks)
    return replace(receipt, title="text typed into the form", document=document)


def _with_receipts_applied(submissions: list[Submission]) -> list[Submission]:
    """Name each student as their Blackboard receipt does, and drop the receipts without text.

    Such a receipt stays, as an error, only if its student handed in nothing else.
    """
    student_by_user_name = {
        s.student.user_name: s.student for s in submissions if is_blackboard_receipt(s.name)
    }
    handed_in = {s.student.user_name for s in submissions if s.document or s.error}
    kept = []
    for submission in submissions:
        user_name = submission.student.user_name
        student = student_by_user_name.get(user_name, submission.student)
        if submission.document or submission.error:
            kept.append(replace(submission, student=student))
        elif user_name not in handed_in:
            kept.append(replace(submission, student=student, error="nothing was handed in"))
    return kept
