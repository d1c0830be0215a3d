"""Read the rows of tables that are kept as text: JSON Lines, JSON arrays, CSV and TSV."""

import codecs
import csv
import io
import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import ijson

from scd_ray.documents.plain import WINDOWS_1252
from scd_ray.documents.rows import (
    MOST_ROW_BYTES,
    TABLE_DAMAGED,
    Columns,
    MissingColumnError,
    Row,
    too_large,
)
from scd_ray.errors import DocumentError

_SAMPLE_ROWS = 100  # a needed field must appear in one of the first so many
_TITLE_ROWS = 20  # that a spreadsheet may have above its header
_DELIMITERS = ",;\t|"
_CELLS_COMPARED = 3  # with the header's, to notice that a row repeats it
_LONGEST_COLUMN_NAME = 200  # characters
_READ_SIZE = 1 << 20  # characters
_BYTE_ORDER_MARKS_AND_SPACE = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"
_MISSING = object()
_DECODER = json.JSONDecoder(strict=False)


class _Header(NamedTuple):
    """A line that may be a table's header, split at one of the possible delimiters."""

    delimiter: str
    names: list[str]


def json_rows(stream: Any, columns: Columns) -> Iterator[Row]:
    """Yield the rows of JSON Lines, or of a JSON array of objects."""
    text = _as_text(stream, "\n")
    is_array = stream.peek(100).lstrip(_BYTE_ORDER_MARKS_AND_SPACE).startswith(b"[")
    records = _array_items(text) if is_array else _json_lines(text)
    sample, damage = _first_records(records)
    objects = [record for record in sample if isinstance(record, dict)]
    if not objects and damage and is_array:
        raise damage
    if not objects:
        raise MissingColumnError(str(damage or "the file holds no JSON objects"))
    names = columns.names
    present = [any(_field(record, name) is not _MISSING for record in objects) for name in names]
    columns.require(present, list(dict.fromkeys(chain(*objects))))
    for record in chain(sample, records):
        if isinstance(record, dict):
            yield Row.of([_field(record, name, default=None) for name in names])
        elif isinstance(record, DocumentError):
            yield Row(None, None, error=str(record))
        else:
            yield Row(None, None, error="the row is not a JSON object")
    if damage:
        raise damage


def delimited_rows(stream: Any, columns: Columns) -> Iterator[Row]:
    """Yield the rows of a CSV or TSV file, whatever its delimiter and the titles above it."""
    csv.field_size_limit(MOST_ROW_BYTES)
    lines = _whole_lines(_as_text(stream, ""))
    header = _find_header(lines, columns)
    wanted = map(_normalized_name, columns.names)
    places = [header.names.index(name) if name in header.names else None for name in wanted]
    columns.require([place is not None for place in places], header.names)
    try:
        for cells in _cells(lines, header.delimiter):
            if not any(map(str.strip, cells)) or _repeats_header(cells, header):
                continue
            row = Row.of([_cell_at(cells, place) for place in places])
            if any(map(str.strip, cells[len(header.names) :])):
                row = row._replace(error="the row has more cells than the header; quote its text")
            yield row
    except csv.Error as error:
        raise DocumentError(f"{TABLE_DAMAGED}: a quotation mark is not closed") from error


def _as_text(stream: Any, newline: str) -> IO[str]:
    """Decode a stream as UTF-16 if it has that byte-order mark, and otherwise as UTF-8."""
    is_wide = stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return io.TextIOWrapper(stream, "utf-16" if is_wide else "utf-8-sig", WINDOWS_1252, newline)


def _first_records(records: Iterator[Any]) -> tuple[list[Any], DocumentError | None]:
    """Return the records from which the columns are learnt, and any damage that cut them short."""
    sample = []
    size = 0
    try:
        for record in islice(records, _SAMPLE_ROWS):
            sample.append(record)
            if isinstance(record, dict):
                size += len(str(record))
            if size > MOST_ROW_BYTES:
                break
    except DocumentError as damage:
        return sample, damage
    return sample, None


def _field(record: dict[str, Any], name: str, default: Any = _MISSING) -> Any:
    """Return a record's field, following a name with dots into nested objects."""
    if name in record or "." not in name:
        return record.get(name, default)
    outer, _, inner = name.partition(".")
    return _field(record[outer], inner, default) if isinstance(record.get(outer), dict) else default


def _json_lines(text: IO[str]) -> Iterator[Any]:
    """Yield each line's value, or its error, so that a bad line fails alone."""
    while line := text.readline(MOST_ROW_BYTES):
        if len(line) == MOST_ROW_BYTES:
            while line and not line.endswith("\n"):
                line = text.readline(_READ_SIZE)
            yield DocumentError(too_large())
        elif not line.isspace():
            try:
                yield _DECODER.decode(line.removeprefix("\ufeff"))
            except (ValueError, RecursionError):
                if not line.endswith("\n"):
                    raise DocumentError(f"{TABLE_DAMAGED}: its last line is incomplete") from None
                yield DocumentError("the line is not valid JSON")


def _array_items(text: IO[str]) -> Iterator[Any]:
    """Yield the items of a JSON array as they are parsed, without holding the whole array."""
    items = ijson.sendable_list()
    parser = ijson.items_coro(items, "item", use_float=True)
    pending = 0  # characters read since the last whole item
    try:
        while chunk := text.read(_READ_SIZE):
            parser.send(chunk.encode())
            pending = 0 if items else pending + len(chunk)
            if pending > MOST_ROW_BYTES:
                raise DocumentError(too_large())
            yield from items
            items.clear()
        parser.close()
    except ijson.JSONError as error:
        yield from items
        raise DocumentError(TABLE_DAMAGED) from error


def _whole_lines(text: IO[str]) -> Iterator[str]:
    """Yield a text's lines, and refuse one that is over the limit before it is all in memory."""
    while line := text.readline(MOST_ROW_BYTES):
        if len(line) == MOST_ROW_BYTES:
            raise DocumentError(too_large())
        yield line


def _find_header(lines: Iterator[str], columns: Columns) -> _Header:
    """Read up to the line that names the text column.

    If none does, return the first line with several cells, so that the error can offer its names.
    """
    fallback = _Header(",", [])
    for line in islice(lines, _TITLE_ROWS):
        candidates = [_split_header(line, delimiter) for delimiter in _DELIMITERS]
        candidates.sort(key=lambda candidate: len(candidate.names), reverse=True)
        for candidate in candidates:
            # Under a full line of its own width, a line is data, though a cell of it says "text".
            is_data = len(candidate.names) == len(fallback.names) > 2 and all(fallback.names)
            if _normalized_name(columns.text) in candidate.names and not is_data:
                return candidate
        if len(fallback.names) <= 1 and len(candidates[0].names) > len(fallback.names):
            fallback = candidates[0]
    return fallback


def _split_header(line: str, delimiter: str) -> _Header:
    cells = next(csv.reader([line], delimiter=delimiter), [])
    return _Header(delimiter, list(map(_normalized_name, cells)))


def _repeats_header(cells: list[str], header: _Header) -> bool:
    return list(map(_normalized_name, cells[:_CELLS_COMPARED])) == header.names[:_CELLS_COMPARED]


def _cell_at(cells: list[str], place: int | None) -> str | None:
    """Return a cell's text, or None if it is empty or the row does not have it."""
    if place is None or place >= len(cells):
        return None
    return cells[place] or None


def _cells(lines: Iterator[str], delimiter: str) -> Iterator[list[str]]:
    """Yield each row's cells, as leniently as a spreadsheet reads them.

    A quotation mark that is never closed, and so swallows later rows, raises a csv.Error.
    """
    sentinel = "\ufdd0"  # a last line, which is a row of its own unless a quotation is open
    previous = None
    lines_of_row: list[str] = []

    def remember(line: str) -> str:
        lines_of_row.append(line)
        return line

    for cells in csv.reader(map(remember, chain(lines, [sentinel])), delimiter=delimiter):
        if previous is not None:
            yield previous
        if len(lines_of_row) > 1:  # a stray quotation mark may have swallowed the following rows
            next(csv.reader(lines_of_row, delimiter=delimiter, strict=True))
        lines_of_row.clear()
        previous = cells
    if previous != [sentinel]:
        raise csv.Error


def _normalized_name(name: str) -> str:
    return name[:_LONGEST_COLUMN_NAME].strip().casefold()
