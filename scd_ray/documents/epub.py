"""E-books (.epub): HTML chapters in a zip, read in the order of its spine."""

import re

from scd_ray.documents.archives import Archive, linked_from
from scd_ray.documents.blocks import Block, document_of
from scd_ray.documents.document import Document
from scd_ray.documents.html import blocks_in, parse_html
from scd_ray.documents.plain import decode
from scd_ray.errors import DocumentError

_ENCRYPTION = "META-INF/encryption.xml"
# In XHTML any element may close itself. Read as HTML, these would swallow the rest.
_SELF_CLOSED = re.compile(r"<(?:title|script|style|textarea|iframe|a|span)\b[^<>]*/>")


def read_epub(data: bytes) -> Document:
    archive = Archive(data)
    name = archive.xml("META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    package = archive.xml(name)
    items = {item.get("id"): item for item in package.iter("{*}item")}
    encrypted = (
        archive.xml(_ENCRYPTION).iter("{*}CipherReference") if _ENCRYPTION in archive else ()
    )
    locked = {linked_from("", reference.get("URI", "")) for reference in encrypted}
    blocks: list[Block] = []
    notices = []
    for item in (items.get(entry.get("idref")) for entry in package.iter("{*}itemref")):
        chapter = linked_from(name, item.get("href", "")) if item is not None else ""
        if chapter in locked:
            raise DocumentError("the e-book is locked against copying (DRM)")
        if item is None or chapter not in archive:
            notices.append("a chapter is missing from the e-book")
        elif "html" in item.get("media-type", "html") and "nav" not in item.get("properties", ""):
            page = parse_html(_SELF_CLOSED.sub("", decode(archive.read(chapter))))
            blocks += (block for block, _ in blocks_in(page))
    author = package.findtext(".//{*}creator")
    return document_of(blocks, "the e-book holds no text", notices, author)
