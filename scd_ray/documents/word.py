"""Word documents (.docx)."""

import io
import re
import zipfile
from functools import cache
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml.ns import qn

from scd_ray.documents.document import MOST_UNPACKED_BYTES, Document, Role, within_limit
from scd_ray.documents.roles import reads_as_prose
from scd_ray.documents.wrapping import split_at_line_breaks
from scd_ray.errors import DocumentError

_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"
_STYLES = {
    r"\b(?:heading|(?:sub)?title|toc)\b": Role.HEADING,
    r"\bcaption\b": Role.CAPTION,
    r"\b(?:(?:block)?quot(?:e|ations?)|block text)\b": Role.QUOTATION,
    r"\bbibliography\b": Role.REFERENCE,
}
_CODE_STYLE = re.compile(r"\b(?:code|preformatted|verbatim)\b")
_PARAGRAPH, _RUN = qn("w:p"), qn("w:r")
# Tracked deletions, and the second copy of a text box that Word keeps for old readers.
_NOT_SHOWN = (
    qn("w:del"),
    qn("w:moveFrom"),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
)
_QUOTATION_INDENT = 470  # a third of an inch, in Word's units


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
        text = "".join(run.text for run in paragraph.iter(_RUN) if _is_shown_in(paragraph, run))
        if not _CODE_STYLE.search(style) or reads_as_prose(text):
            roles = (role for pattern, role in _STYLES.items() if re.search(pattern, style))
            role = next(roles, Role.QUOTATION if _is_indented(paragraph) else Role.PROSE)
            blocks += [(part, role) for part in split_at_line_breaks(text.split("\n"))]
    # Where most of the text is indented, that is its layout, not quotation.
    if sum(len(text) * (1 if role is Role.QUOTATION else -2) for text, role in blocks) > 0:
        blocks = [(text, Role.PROSE if role is Role.QUOTATION else role) for text, role in blocks]
    return Document.of(blocks, "the Word file holds no text")


def _is_shown_in(paragraph: Any, run: Any) -> bool:
    hidden = run.rPr is not None and run.rPr.vanish is not None and run.rPr.vanish.val
    return not hidden and next(run.iterancestors(_PARAGRAPH, *_NOT_SHOWN)) is paragraph


def _is_indented(paragraph: Any) -> bool:
    """Many set a block quotation by indenting it, with no style."""
    layout = paragraph.pPr
    if layout is None or layout.ind is None or layout.numPr is not None:
        return False
    left, start, first, hanging = (
        float(value) if re.fullmatch(r"[\d.]+", value := layout.ind.get(qn(f"w:{side}"), "")) else 0
        for side in ("left", "start", "firstLine", "hanging")
    )
    return max(left, start) > _QUOTATION_INDENT and not (first or hanging)
