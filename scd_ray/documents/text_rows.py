"""The rows of JSON Lines, JSON arrays, CSV and TSV."""

import codecs
import csv
import io
import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

import ijson

from scd_ray.documents.plain import WINDOWS_1252
from scd_ray.documents.rows import MOST_ROW_BYTES, Columns, MissingColumnError, Row, too_large
from scd_ray.errors import DocumentError

_SAMPLE = 100  # rows in which a needed field must appear
_TITLE_ROWS = 20  # that a spreadsheet may have above its header
_CUT_OFF = "the table is cut off or damaged"
_MISSING = object()
_DECODER = json.JSONDecoder(strict=False)


def json_rows(stream: Any, columns: Columns) -> Iterator[Row]:
    text = _as_text(stream, "\n")
    is_array = stream.peek(100).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"[")
    records = _array_items(text) if is_array else _json_lines(text)
    sample: list[Any] = []
    damage, size = None, 0
    try:
        for record in islice(records, _SAMPLE):
            sample.append(record)
            if isinstance(record, dict) and (size := size + len(str(record))) > MOST_ROW_BYTES:
                break
    except DocumentError as error:
        damage = error
    objects = [record for record in sample if isinstance(record, dict)]
    if not objects and damage and is_array:
        raise damage
    if not objects:
        raise MissingColumnError(str(damage or "the file holds no JSON objects"))
    present = [any(_field(o, name) is not _MISSING for o in objects) for name in columns.names]
    columns.require(present, list(dict.fromkeys(chain(*objects))))
    names = columns.names
    for record in chain(sample, records):
        if isinstance(record, dict):
            yield Row.of([None if (v := _field(record, name)) is _MISSING else v for name in names])
        else:
            is_error = isinstance(record, DocumentError)
            yield Row(None, None, error=str(record) if is_error else "the row is not a JSON object")
    if damage:
        raise damage


def delimited_rows(stream: Any, columns: Columns) -> Iterator[Row]:
    """Read what spreadsheets save: with commas, semicolons or tabs, and titles above the header."""
    csv.field_size_limit(MOST_ROW_BYTES)
    lines = _whole_lines(_as_text(stream, ""))
    delimiter, header = _header(lines, columns)
    places = [
        header.index(key) if (key := _key(name)) in header else None for name in columns.names
    ]
    columns.require([place is not None for place in places], header)
    try:
        for cells in _cells(lines, delimiter):
            if not any(map(str.strip, cells)) or list(map(_key, cells[:3])) == header[:3]:
                continue
            row = Row.of(
                [cells[at] or None if at is not None and at < len(cells) else None for at in places]
            )
            if any(map(str.strip, cells[len(header) :])):
                row = row._replace(error="the row has more cells than the header; quote its text")
            yield row
    except csv.Error as error:
        raise DocumentError(f"{_CUT_OFF}: a quotation mark is not closed") from error


def _as_text(stream: Any, newline: str) -> IO[str]:
    is_wide = stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return io.TextIOWrapper(stream, "utf-16" if is_wide else "utf-8-sig", WINDOWS_1252, newline)


def _field(record: dict[str, Any], name: str) -> Any:
    if name in record or "." not in name:
        return record.get(name, _MISSING)
    outer, _, inner = name.partition(".")
    return _field(record[outer], inner) if isinstance(record.get(outer), dict) else _MISSING


def _json_lines(text: IO[str]) -> Iterator[Any]:
    """Yield each line's value, or its error, so that a bad line fails alone."""
    while line := text.readline(MOST_ROW_BYTES):
        if len(line) == MOST_ROW_BYTES:
            while line and not line.endswith("\n"):
                line = text.readline(1 << 20)
            yield DocumentError(too_large())
        elif not line.isspace():
            try:
                yield _DECODER.decode(line.removeprefix("\ufeff"))
            except (ValueError, RecursionError):
                if not line.endswith("\n"):
                    raise DocumentError(f"{_CUT_OFF}: its last line is incomplete") from None
                yield DocumentError("the line is not valid JSON")


def _array_items(text: IO[str]) -> Iterator[Any]:
    items = ijson.sendable_list()
    parser, pending = ijson.items_coro(items, "item", use_float=True), 0
    try:
        while chunk := text.read(1 << 20):
            parser.send(chunk.encode())
            pending = 0 if items else pending + len(chunk)
            if pending > MOST_ROW_BYTES:
                raise DocumentError(too_large())
            yield from items
            items.clear()
        parser.close()
    except ijson.JSONError as error:
        yield from items
        raise DocumentError(_CUT_OFF) from error


def _whole_lines(text: IO[str]) -> Iterator[str]:
    while line := text.readline(MOST_ROW_BYTES):
        if len(line) == MOST_ROW_BYTES:
            raise DocumentError(too_large())
        yield line


def _header(lines: Iterator[str], columns: Columns) -> tuple[str, list[str]]:
    """Find the line that names the text column, and the delimiter that parts its names."""
    widest: tuple[str, list[str]] = ",", []
    for line in islice(lines, _TITLE_ROWS):
        options = [(d, list(map(_key, next(csv.reader([line], delimiter=d), [])))) for d in ",;\t|"]
        for option in sorted(options, key=lambda option: -len(option[1])):
            # Under a full line of its own width, a line is data, though a cell of it says "text".
            is_data = len(option[1]) == len(widest[1]) > 2 and all(widest[1])
            if _key(columns.text) in option[1] and not is_data:
                return option
        widest = widest if len(widest[1]) > 1 else max(widest, *options, key=lambda o: len(o[1]))
    return widest


def _cells(lines: Iterator[str], delimiter: str) -> Iterator[list[str]]:
    """Read leniently, as a spreadsheet would, but notice a quotation that runs over other rows."""
    end = "\ufdd0"  # a non-character, which is a row of its own unless a quotation is open
    previous = None
    own_lines: list[str] = []

    def noted(line: str) -> str:
        own_lines.append(line)
        return line

    for cells in csv.reader(map(noted, chain(lines, [end])), delimiter=delimiter):
        if previous is not None:
            yield previous
        if len(own_lines) > 1:  # a stray quotation mark may have swallowed the following rows
            next(csv.reader(own_lines, delimiter=delimiter, strict=True))
        own_lines.clear()
        previous = cells
    if previous != [end]:
        raise csv.Error


def _key(name: str) -> str:
    return name[:200].strip().casefold()
