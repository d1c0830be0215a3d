"""Open the zip container of a Word, OpenDocument or EPUB file, within limits on its size."""

import io
import posixpath
import re
import zipfile
from typing import Any
from urllib.parse import unquote

from lxml import etree

from scd_ray.documents.document import MOST_UNPACKED_BYTES, within_limit

Element = Any  # an XML or HTML element of lxml, which has no type hints
_MOST_BYTES_WITH_MEDIA = 4 * MOST_UNPACKED_BYTES
_MEDIA = re.compile(
    r"\.(?:png|jpe?g|gif|bmp|tiff?|[ew]mf|svg|webp|mp[34]|[ot]tf|odttf|woff2?)$", re.I
)


class Archive:
    """A zip file in memory, whose parts are found by name without regard to case."""

    def __init__(self, data: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        parts = self._zip.infolist()
        all_bytes = sum(part.file_size for part in parts)
        text_bytes = sum(part.file_size for part in parts if not _MEDIA.search(part.filename))
        within_limit(text_bytes, MOST_UNPACKED_BYTES, "bytes unpacked")
        within_limit(all_bytes, _MOST_BYTES_WITH_MEDIA, "bytes unpacked")
        self._parts = {part.filename.lower().replace("\\", "/"): part for part in parts}
        self._bytes_read = 0

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._parts

    def read(self, name: str) -> bytes:
        """Return a part's unpacked bytes."""
        part = self._parts[name.lower()]
        # Counted again here, since one part may be named many times.
        self._bytes_read += part.file_size
        within_limit(self._bytes_read, MOST_UNPACKED_BYTES, "bytes unpacked")
        return self._zip.read(part)

    def xml(self, name: str) -> Element:
        """Parse a part as XML, and return its root element."""
        return parse_xml(self.read(name))


def parse_xml(data: bytes) -> Element:
    """Return the root element of some XML, leaving its entities unexpanded for safety."""
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False, huge_tree=True))


def resolve_link(part: str, link: str) -> str:
    """Return the name of the part that a link in the given part leads to."""
    path = posixpath.join("/", posixpath.dirname(part), unquote(link))
    return posixpath.normpath(path).lstrip("/")
