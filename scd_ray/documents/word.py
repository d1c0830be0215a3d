"""Word documents (.docx)."""

import io
import zipfile
from functools import cache
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml.ns import qn

from scd_ray.documents.document import MOST_UNPACKED_BYTES, Document, Role, within_limit
from scd_ray.errors import DocumentError

_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"
_STYLES = {
    "heading": Role.HEADING,
    "title": Role.HEADING,
    "toc": Role.HEADING,
    "caption": Role.CAPTION,
    "quot": Role.QUOTATION,
    "block text": Role.QUOTATION,
    "bibliography": Role.REFERENCE,
}
_CODE_STYLES = ("code", "preformatted", "verbatim")
_PARAGRAPH, _RUN = qn("w:p"), qn("w:r")
# Tracked deletions, and the second copy of a text box that Word keeps for old readers.
_NOT_SHOWN = (
    qn("w:del"),
    qn("w:moveFrom"),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
)
_QUOTATION_INDENT = 300_000  # a third of an inch, in Word's units


def read_word(data: bytes) -> Document:
    if data.startswith(_OLD_CONTAINER):
        raise DocumentError(
            "the Word file is encrypted, or is an old .doc; save it as .docx without a password"
        )
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = archive.infolist()
        within_limit(
            sum(p.file_size for p in parts if "/media/" not in p.filename),
            MOST_UNPACKED_BYTES,
            "bytes unpacked",
        )
        within_limit(sum(p.file_size for p in parts), 4 * MOST_UNPACKED_BYTES, "bytes unpacked")
        document = docx.Document(io.BytesIO(data))
    except DocumentError:
        raise
    except Exception as error:  # the zip, XML and package layers each have errors of their own
        raise DocumentError("the Word file is cut off or damaged") from error

    @cache
    def style_name(identifier: str | None) -> str:
        style = document.styles.get_by_id(identifier, WD_STYLE_TYPE.PARAGRAPH)
        return (style.name or "").lower() if style else ""

    blocks = []
    for paragraph in document.element.body.iter(_PARAGRAPH):
        style = style_name(paragraph.style)
        if not any(word in style for word in _CODE_STYLES):
            text = "".join(run.text for run in paragraph.iter(_RUN) if _is_shown_in(paragraph, run))
            role = next(
                (role for word, role in _STYLES.items() if word in style),
                _role_by_indent(paragraph),
            )
            # Some writers end a paragraph with two line breaks.
            blocks += [(part, role) for part in text.split("\n\n")]
    if (
        sum(role is Role.QUOTATION for text, role in blocks if text)
        > sum(bool(text) for text, _ in blocks) * 0.8
    ):
        blocks = [(text, Role.PROSE if role is Role.QUOTATION else role) for text, role in blocks]
    return Document.of(blocks, "the Word file holds no text")


def _is_shown_in(paragraph: Any, run: Any) -> bool:
    return (
        next(run.iterancestors(_PARAGRAPH)) is paragraph
        and next(run.iterancestors(*_NOT_SHOWN), None) is None
    )


def _role_by_indent(paragraph: Any) -> Role:
    """Many set a block quotation by indenting it, with no style."""
    layout = paragraph.pPr
    if layout is None or layout.numPr is not None or layout.first_line_indent:
        return Role.PROSE
    return Role.QUOTATION if (layout.ind_left or 0) > _QUOTATION_INDENT else Role.PROSE
