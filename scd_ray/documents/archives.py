"""The zip files that Word, OpenDocument and EPUB files are, opened within limits."""

import io
import posixpath
import re
import zipfile
from typing import Any
from urllib.parse import unquote

from lxml import etree

from scd_ray.documents.document import MOST_UNPACKED_BYTES, within_limit

Element = Any  # of lxml
_MEDIA = re.compile(
    r"\.(?:png|jpe?g|gif|bmp|tiff?|[ew]mf|svg|webp|mp[34]|[ot]tf|odttf|woff2?)$", re.I
)


class Archive:
    def __init__(self, data: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        parts = self._zip.infolist()
        text = sum(part.file_size for part in parts if not _MEDIA.search(part.filename))
        within_limit(text, MOST_UNPACKED_BYTES, "bytes unpacked")
        within_limit(
            sum(part.file_size for part in parts), 4 * MOST_UNPACKED_BYTES, "bytes unpacked"
        )
        self._parts = {part.filename.lower().replace("\\", "/"): part for part in parts}
        self._bytes_read = 0

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._parts

    def read(self, name: str) -> bytes:
        part = self._parts[name.lower()]
        # Counted again here, since one part may be named many times.
        self._bytes_read += part.file_size
        within_limit(self._bytes_read, MOST_UNPACKED_BYTES, "bytes unpacked")
        return self._zip.read(part)

    def xml(self, name: str) -> Element:
        return parse_xml(self.read(name))


def parse_xml(data: bytes) -> Element:
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False, huge_tree=True))


def linked_from(part: str, link: str) -> str:
    """Give the name of the part that a link in another part leads to."""
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), unquote(link))).lstrip(
        "/"
    )
