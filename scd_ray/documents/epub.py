"""Read e-books (.epub), which are zip files of HTML chapters."""

import re

from scd_ray.documents.archives import Archive, resolve_link
from scd_ray.documents.blocks import Block, document_of
from scd_ray.documents.document import Document
from scd_ray.documents.html import blocks_in, parse_html
from scd_ray.documents.plain import decode
from scd_ray.errors import DocumentError

_ENCRYPTION = "META-INF/encryption.xml"
# In XHTML any element may close itself. Read as HTML, these would swallow the rest.
_SELF_CLOSED = re.compile(r"<(?:title|script|style|textarea|iframe|a|span)\b[^<>]*/>")


def read_epub(data: bytes) -> Document:
    """Read an e-book's chapters in the order of its spine, leaving out the table of contents."""
    archive = Archive(data)
    package_name = archive.xml("META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    package = archive.xml(package_name)
    items = {item.get("id"): item for item in package.iter("{*}item")}
    spine = [items.get(entry.get("idref")) for entry in package.iter("{*}itemref")]
    encrypted = _encrypted_parts(archive)
    blocks: list[Block] = []
    notices = []
    for item in spine:
        chapter = resolve_link(package_name, item.get("href", "")) if item is not None else ""
        if chapter in encrypted:
            raise DocumentError("the e-book is locked against copying (DRM)")
        if item is None or chapter not in archive:
            notices.append("a chapter is missing from the e-book")
        elif "html" in item.get("media-type", "html") and "nav" not in item.get("properties", ""):
            page = parse_html(_SELF_CLOSED.sub("", decode(archive.read(chapter))))
            blocks += (found.block for found in blocks_in(page))
    author = package.findtext(".//{*}creator")
    return document_of(blocks, "the e-book holds no text", notices, author)


def _encrypted_parts(archive: Archive) -> set[str]:
    if _ENCRYPTION not in archive:
        return set()
    references = archive.xml(_ENCRYPTION).iter("{*}CipherReference")
    return {resolve_link("", reference.get("URI", "")) for reference in references}
