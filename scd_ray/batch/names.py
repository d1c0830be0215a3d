"""Name the files of an output, and the solution of each document.

A stem is the path of a solution within the output, without the ".json".
"""

import hashlib
import re
import zlib

STATE_FOLDER = ".scd-ray"  # marks an output
RESULTS = "results.parquet"  # a folder, with one part for each shard
SUMMARY = "summary.json"
RUNS = "runs"
OVERVIEW = "overview.html"
OUTPUT_FILE_PATTERN = re.compile(
    rf"(?:^|/)solution-[^/]*\.json$|^(?:{RESULTS}(?:/|$)|{SUMMARY}$|{OVERVIEW}$"
    rf"|{RUNS}/\d{{8}}T[^/]*\.json$|reports/[0-9a-f]{{12}}\.html$)"
)
SOLUTION_PATTERN = re.compile(r"(?:^|/)solution-[^/]*\.json$")
PART_PATTERN = re.compile(r"/(?:files|[0-9a-f]{12})-\d+-\d+\.parquet$")
_MOST_NAME_BYTES = 200  # file systems allow 255
_SHORTENED_NAME_BYTES = 180  # leaves room for a digest
_MOST_BYTES_PER_CHARACTER = 4  # in UTF-8
_KNUTH_MULTIPLIER = 2_654_435_761
_UNSAFE_CHARACTER = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]')
_DIGEST_SUFFIXES = re.compile(r"(?:~[0-9a-f]{12})+$")
# An S3 key may hold "..", and a folder may be named like one of the output's own files.
_RESERVED = ("", ".", "..", RESULTS, SUMMARY, OVERVIEW, STATE_FOLDER)


def file_stem(name: str) -> str:
    """Return the stem of a file's solution, which is always inside the output."""
    folder, slash, file = name.rpartition("/")
    if file.lower().endswith(".txt"):
        file = file[: -len(".txt")]
    output_folder = mirrored_folder(folder) if slash else ""
    return f"{output_folder}solution-{_safe_name(file)}"


def row_stem(folder: str, name: str) -> str:
    """Return the stem of a row's solution, given the folder of its table's solutions."""
    return f"{folder}solution-{_safe_name(name)}"


def mirrored_folder(folder: str) -> str:
    """Return the folder of the output that stands for a folder or table of the input."""
    return "".join(
        f"_{part}/" if part in _RESERVED else f"{_safe_name(part)}/" for part in folder.split("/")
    )


def bucket_of(stem: str) -> int:
    """Hash a stem to 24 bits, such that all stems that could clash with it hash alike."""
    plain = _DIGEST_SUFFIXES.sub("", stem) if "~" in stem else stem
    # Some file systems do not tell capitals apart.
    checksum = zlib.crc32(plain.casefold().encode(errors="replace"))
    # The low bits choose the shard, and multiplicative hashing spreads them evenly.
    return ((checksum * _KNUTH_MULTIPLIER) >> 20) & 0xFFFFFF


def digest(text: str) -> str:
    """Return a hash of a text as 12 hexadecimal digits, short enough for a file's name."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]


def _safe_name(name: str) -> str:
    """Escape the characters that a file's name cannot hold, and shorten a name that is too long."""
    safe = _UNSAFE_CHARACTER.sub(lambda match: f"%{ord(match[0]):02X}", name)
    may_be_too_long = len(safe) * _MOST_BYTES_PER_CHARACTER > _MOST_NAME_BYTES
    if may_be_too_long and len(encoded := safe.encode()) > _MOST_NAME_BYTES:
        return f"{encoded[:_SHORTENED_NAME_BYTES].decode(errors='ignore')}~{digest(name)}"
    return safe


def printable(name: str) -> str:
    """Escape a name that is not UTF-8, since no table could hold it as it is."""
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()
