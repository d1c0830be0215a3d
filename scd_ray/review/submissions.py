"""Read every file of a folder or a zip. A zip is read in memory, and nothing of it is unpacked."""

import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from scd_ray.documents.corpus import Corpus, printable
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
_UTF8_NAMES = 0x800  # a zip's flag


@dataclass(frozen=True)
class Submission:
    name: str  # its path in the folder or zip
    student: Student
    title: str
    document: Document | None = None
    error: str | None = None  # why it was not read


class _File(NamedTuple):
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
    """Read a class's work or, given the class's students, their earlier work."""
    corpus = Corpus.at([address], Columns())
    submissions: list[Submission] = []
    characters = 0
    with _files(corpus, output) as files:
        if not files:
            raise UsageError(f"{corpus.address} holds no submissions")
        common = _common_folder([file.name for file in files], students)
        for done, file in enumerate(files):
            progress("Reading", done, len(files))
            submissions.append(_read(file, file.name.removeprefix(common), breaks))
            characters += len(document.text) if (document := submissions[-1].document) else 0
            _within(characters, MOST_CHARACTERS, "characters", corpus)
    return _with_receipts_applied(submissions)


@contextmanager
def _files(corpus: Corpus, output: Folder) -> Iterator[list[_File]]:
    if not (corpus.only_file and ending_of(corpus.only_file) == "zip"):
        own = output.address_of("")
        listed = (e for e in corpus.entries() if not corpus.address_of(e.name).startswith(own))
        files = [_File(e.name, e.size, partial(corpus.read, e)) for e in listed]
        yield _chosen(files, corpus)
        return
    folder, name = corpus.locate(corpus.only_file)
    try:
        with folder.open(name) as stream, zipfile.ZipFile(stream) as archive:
            parts = [part for part in archive.infolist() if not part.is_dir()]
            _within(sum(p.file_size for p in parts), MOST_UNPACKED_BYTES, "bytes unpacked", corpus)
            yield _chosen(
                [_File(_name_of(p), p.file_size, partial(_unpack, archive, p)) for p in parts],
                corpus,
            )
    except zipfile.BadZipFile as error:
        raise UsageError(f"{corpus.address} is cut off or damaged; download it again") from error


def _chosen(files: list[_File], corpus: Corpus) -> list[_File]:
    kept = [file for file in files if not corpus.is_passed_over(file.name)]
    _within(len(kept), MOST_FILES, "files", corpus)
    return sorted(kept, key=lambda file: file.name)


def _within(amount: int, limit: int, unit: str, corpus: Corpus) -> None:
    if amount > limit:
        raise UsageError(
            f"{corpus.address} is too large: {amount:,} {unit}, and the limit is {limit:,}"
        )


def _name_of(part: zipfile.ZipInfo) -> str:
    """Many programs write names in UTF-8 without saying so."""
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
    """Give the folders that all the files lie in, which name the class and no student."""
    common = names[0][: names[0].rfind("/") + 1]
    while common and not all(name.startswith(common) for name in names):
        common = common[: common.rfind("/", 0, -1) + 1]
    last = common.rstrip("/").rpartition("/")[2]
    if last and any(Student(last).may_be(student) for student in students):
        return common.removesuffix(f"{last}/")  # only one student has earlier work
    return "" if "_assignsubmission_" in common else common


def _read(file: _File, path: str, breaks: Breaks) -> Submission:
    submission = Submission(printable(file.name), *student_and_title(printable(path)))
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
    """Blackboard's receipt has the student's full name, and whatever was typed into its form."""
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
    """Use the receipts' full names. A bare receipt stays only if its student handed in nothing."""
    named = {s.student.alias: s.student for s in submissions if is_blackboard_receipt(s.name)}
    handed_in = {s.student.alias for s in submissions if s.document or s.error}
    return [
        replace(
            s,
            student=named.get(s.student.alias, s.student),
            error=s.error or (None if s.document else "nothing was handed in"),
        )
        for s in submissions
        if s.document or s.error or s.student.alias not in handed_in
    ]
