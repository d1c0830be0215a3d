"""A row of a table, and the columns that are read of it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from scd_ray.documents.document import MOST_CHARACTERS, Breaks, Document
from scd_ray.documents.plain import decode, split_text
from scd_ray.errors import DocumentError

MOST_ROW_BYTES = 6 * MOST_CHARACTERS  # JSON may spend six on one character
_DEFAULT_ID = "id"


class MissingColumnError(DocumentError):
    """The file lacks a column that is needed, and so may be no table of documents at all."""


@dataclass(frozen=True)
class Columns:
    """A name with dots may lead into nested fields."""

    id: str | None = None  # by default "id", if there is one
    text: str = "text"
    author: str = "author"
    kept: tuple[str, ...] = ()  # carried along into the results

    @property
    def id_name(self) -> str:
        return self.id or _DEFAULT_ID

    @property
    def names(self) -> list[str]:
        """In the order of a row's values."""
        return [self.id_name, self.text, self.author, *self.kept]

    def require(self, present: list[bool], offered: list[str]) -> None:
        """Refuse a table that lacks a needed column. `present` goes with `names`."""
        has_id, has_text, *_ = present
        for option, name, has in (
            ("--text-column", self.text, has_text),
            ("--id-column", self.id, has_id),
        ):
            if name and not has:
                error = MissingColumnError if option == "--text-column" else DocumentError
                shown = [column[:30] for column in offered[:12]]
                raise error(f"the table has no column {name!r}; name one of {shown} with {option}")


class Row(NamedTuple):
    id: Any
    text: Any  # a string or a list of paragraphs, if the row is sound
    author: Any = None
    kept: tuple[Any, ...] = ()
    error: str | None = None

    @classmethod
    def of(cls, values: list[Any]) -> "Row":
        return cls(values[0], values[1], values[2], tuple(values[3:]))


def document_in(text: Any, breaks: Breaks) -> Document:
    if isinstance(text, str | bytes):
        return split_text(text if isinstance(text, str) else decode(text), breaks)
    if isinstance(text, list) and all(isinstance(paragraph, str) for paragraph in text):
        return Document(text)
    raise DocumentError(
        "the text is missing" if text is None else "the text is not a string or a list of strings"
    )


def too_large(size: int | None = None) -> str:
    amount = f"{size:,} bytes" if size else "the row is over the limit"
    return f"too large: {amount}, and the limit is {MOST_ROW_BYTES:,} bytes"
