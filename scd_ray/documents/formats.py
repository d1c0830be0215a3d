"""Tell a file's format from its name, and read it with that format's reader."""

import re
from collections.abc import Callable
from importlib import import_module

from scd_ray.documents.document import MOST_BYTES, Breaks, Document, within_limit
from scd_ray.documents.plain import decode, split_problem, split_text
from scd_ray.errors import DocumentError, ScdError, UsageError
from scd_ray.storage import Address, file_at

# The module and function for each ending. They are imported late, since most runs meet one format.
_READERS = {
    "md": ("markdown", "read_markdown"),
    "markdown": ("markdown", "read_markdown"),
    "html": ("web", "read_web_page"),
    "htm": ("web", "read_web_page"),
    "xhtml": ("web", "read_web_page"),
    "docx": ("word", "read_word"),
    "odt": ("opendocument", "read_opendocument"),
    "rtf": ("richtext", "read_richtext"),
    "epub": ("epub", "read_epub"),
    "pdf": ("pdf", "read_pdf"),
}
# These are certainly documents, so they fail with a message instead of being skipped in silence.
_UNSUPPORTED = {"doc": "an old Word file (.doc)", "pages": "a Pages file"}
_TABLES = {"csv", "tsv", "json", "jsonl", "ndjson", "parquet"}
ENDINGS = {"txt", *_READERS, *_UNSUPPORTED}
COMPRESSIONS = {"gz": "gzip", "gzip": "gzip", "zst": "zstd", "zstd": "zstd", "bz2": "bz2"}
_PAN_2020 = re.compile(r"dataset-(?:narrow|wide)/")
PROBLEM_NAME = re.compile(r"(?:^|/)problem-[^/]*\.txt$", re.I)


def ending_of(name: str) -> str:
    """Return a file name's extension in lower case and without the dot, or "" if it has none."""
    _, dot, ending = name.rpartition("/")[2].rpartition(".")
    return ending.lower() if dot else ""


def table_format(name: str) -> str | None:
    """Return a table's format, such as "csv" for a.csv.gz, or None if the file is no table."""
    ending = ending_of(name)
    if ending in COMPRESSIONS:
        ending = ending_of(name.rpartition(".")[0])
        return ending if ending in _TABLES - {"parquet"} else None
    return ending if ending in _TABLES else None


def is_surely_a_table(name: str) -> bool:
    """Tell whether a file with a table's ending must be meant as a table of documents.

    Folders of documents often hold CSV and JSON files of other kinds, such as lists of marks.
    """
    return ending_of(name) not in ("csv", "tsv", "json")


def parse(name: str, data: bytes, breaks: Breaks = Breaks.AUTO) -> Document:
    """Turn a file's bytes into a document, by the format that the file's name gives."""
    ending = ending_of(name)
    if not data:
        raise DocumentError("the file is empty")
    if ending in _UNSUPPORTED:
        raise DocumentError(f"{_UNSUPPORTED[ending]} cannot be read; save it as .docx or PDF")
    if table_format(name):
        raise DocumentError("this is a table, not one document; score its rows with predict")
    if ending in _READERS:
        return _parse_with_reader(ending, data)
    if data.startswith((b"%PDF-", b"{\\rtf")):
        raise DocumentError("this is a PDF or rich text file under the name of a text file")
    if PROBLEM_NAME.search(name):
        return split_problem(decode(data), at_blank_lines=bool(_PAN_2020.search(name)))
    return split_text(decode(data), breaks)


def read(address: Address, paragraphs: str = "auto") -> Document:
    """Read a document in any supported format, from disk or S3, for `Model.analyze`.

    `paragraphs` says what ends one in plain text: "lines", "blank-lines", or "auto" to tell.
    """
    folder, name = file_at(address)
    entry = folder.entry(name)
    if entry is None:
        raise UsageError(f"{folder.address_of(name)} is missing, or is not a file")
    within_limit(entry.size, MOST_BYTES, "bytes")
    return parse(folder.address_of(name), folder.read(name), Breaks(paragraphs))


def _parse_with_reader(ending: str, data: bytes) -> Document:
    module_name, function_name = _READERS[ending]
    module = import_module(f"scd_ray.documents.{module_name}")
    reader: Callable[[bytes], Document] = getattr(module, function_name)
    try:
        return reader(data)
    except ScdError:
        raise
    except Exception as error:
        # Only the kind of error is shown, since a parser's message may quote the user's text.
        raise DocumentError(f"the file is damaged or unusual ({type(error).__name__})") from error
