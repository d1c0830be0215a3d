"""Describe a table of documents: which columns are read, and what a row holds."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from scd_ray.documents.document import MOST_CHARACTERS, Breaks, Document
from scd_ray.documents.plain import decode, split_text
from scd_ray.errors import DocumentError

MOST_ROW_BYTES = 6 * MOST_CHARACTERS  # JSON may spend six bytes on one character
_DEFAULT_ID = "id"
TABLE_DAMAGED = "the table is cut off or damaged"
_MOST_NAMES_SHOWN = 12  # of a table's columns, in an error
_LONGEST_NAME_SHOWN = 30  # characters


class MissingColumnError(DocumentError):
    """The file lacks a column that is needed, and so may be no table of documents at all."""


@dataclass(frozen=True)
class Columns:
    """The names of the columns to read. A name with dots may lead into nested fields."""

    id: str | None = None  # by default "id", if there is one
    text: str = "text"
    author: str = "author"
    kept: tuple[str, ...] = ()  # carried along into the results

    @property
    def id_name(self) -> str:
        """The name of the id column, whether it was given or is the default."""
        return self.id or _DEFAULT_ID

    @property
    def names(self) -> list[str]:
        """The names of all the columns, in the order in which `Row.of` takes their values."""
        return [self.id_name, self.text, self.author, *self.kept]

    def require(self, present: list[bool], offered: list[str]) -> None:
        """Refuse a table that lacks the text column, or an id column that was asked for.

        `present` says of each of `names` whether the table has it. `offered` is the table's own
        columns.
        """
        has_id, has_text, *_ = present
        shown = [name[:_LONGEST_NAME_SHOWN] for name in offered[:_MOST_NAMES_SHOWN]]

        def message(name: str, option: str) -> str:
            return f"the table has no column {name!r}; name one of {shown} with {option}"

        if self.text and not has_text:
            raise MissingColumnError(message(self.text, "--text-column"))
        if self.id and not has_id:
            raise DocumentError(message(self.id, "--id-column"))


class Row(NamedTuple):
    """The values that were read from one row of a table, or the reason why they could not be."""

    id: Any
    text: Any  # a string or a list of paragraphs, if the row is sound
    author: Any = None
    kept: tuple[Any, ...] = ()
    error: str | None = None

    @classmethod
    def of(cls, values: list[Any]) -> "Row":
        """Make a row from its values, which are in the order of `Columns.names`."""
        return cls(values[0], values[1], values[2], tuple(values[3:]))


def document_in(text: Any, breaks: Breaks) -> Document:
    """Make a document from a row's text, which may be a string, bytes or a list of paragraphs."""
    if isinstance(text, str | bytes):
        return split_text(text if isinstance(text, str) else decode(text), breaks)
    if isinstance(text, list) and all(isinstance(paragraph, str) for paragraph in text):
        return Document(text)
    if text is None:
        raise DocumentError("the text is missing")
    raise DocumentError("the text is not a string or a list of strings")


def too_large(size: int | None = None) -> str:
    """Return the error message for a row that is over the limit, with its size if that is known."""
    amount = f"{size:,} bytes" if size else "the row is over the limit"
    return f"too large: {amount}, and the limit is {MOST_ROW_BYTES:,} bytes"
