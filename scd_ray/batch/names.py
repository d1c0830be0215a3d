"""The names of an output's files, and where in it each document's solution goes."""

import hashlib
import re
import zlib

STATE_FOLDER = ".scd-ray"  # marks an output
RESULTS, SUMMARY, RUNS = "results.parquet", "summary.json", "runs"
OVERVIEW = "overview.html"
OWN_FILE = re.compile(
    rf"(?:^|/)solution-[^/]*\.json$|^(?:{RESULTS}(?:/|$)|{SUMMARY}$|{OVERVIEW}$"
    rf"|{RUNS}/\d{{8}}T[^/]*\.json$|reports/[0-9a-f]{{12}}\.html$)"
)
SOLUTION = re.compile(r"(?:^|/)solution-[^/]*\.json$")
PART = re.compile(r"/(?:files|[0-9a-f]{12})-\d+-\d+\.parquet$")
_LONGEST = 200  # bytes; file systems allow 255
_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]')
_DIGESTS = re.compile(r"(?:~[0-9a-f]{12})+$")
# An S3 key may hold "..", and a folder may be named like one of the output's own files.
_RESERVED = ("", ".", "..", RESULTS, SUMMARY, OVERVIEW, STATE_FOLDER)


def file_stem(name: str) -> str:
    """Give the path of a file's solution, without its ending. It is always inside the output."""
    folder, slash, own = name.rpartition("/")
    stem = own[:-4] if own.lower().endswith(".txt") else own
    return f"{mirrored(folder) if slash else ''}solution-{_safe(stem)}"


def row_stem(folder: str, name: str) -> str:
    return f"{folder}solution-{_safe(name)}"


def mirrored(folder: str) -> str:
    """Give the folder of the output that stands for a folder or table of the input."""
    return "".join(
        f"_{part}/" if part in _RESERVED else f"{_safe(part)}/" for part in folder.split("/")
    )


def bucket_of(stem: str) -> int:
    """Hash a solution's name, such that all names that could clash with it hash alike."""
    plain = _DIGESTS.sub("", stem) if "~" in stem else stem
    # Some file systems do not tell capitals apart. The product evens out the checksum's low bits.
    return zlib.crc32(plain.casefold().encode(errors="replace")) * 2_654_435_761 >> 20 & 0xFFFFFF


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]


def _safe(part: str) -> str:
    safe = _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", part)
    if len(safe) > _LONGEST // 4 and len(encoded := safe.encode()) > _LONGEST:
        return f"{encoded[: _LONGEST - 20].decode(errors='ignore')}~{digest(part)}"
    return safe
