"""Pretrained vector files: fastText .bin and .vec, and GloVe text, gzipped or not.

The matrix is always a mapped file, so all the processes of a machine share one copy. (fastText's
own loader would read a private one.) A file that cannot be mapped as it is goes to a cache first.
"""

import gzip
import hashlib
import mmap
import os
import re
import shutil
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, cast

import numpy as np
from filelock import FileLock

from scd_ray.errors import UsageError
from scd_ray.papers.word_vectors import Subwords, WordVectors
from scd_ray.storage import LocalFolder, file_at

_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
_FASTTEXT_HEADER = struct.Struct("<14id3i2q")
_FASTTEXT_WORD = re.compile(rb"([^\0]*)\0.{9}", re.S)


def open_vectors(address: str) -> WordVectors:
    """Open a vector file on disk or in S3, or say what is wrong with it."""
    try:
        with _unzipped(address) as stream:
            is_binary = stream.read(4) == _FASTTEXT_MAGIC
        if is_binary and isinstance(file_at(address)[0], LocalFolder) and not _is_zipped(address):
            return _map_binary(Path(address).expanduser())
        cached = _cached(address, is_binary)
        if is_binary:
            return _map_binary(cached / "vectors")
        words = (cached / "words").read_bytes().decode(errors="replace").split("\n")
        return WordVectors(
            words, np.memmap(cached / "vectors", np.float32, "r").reshape(len(words), -1)
        )
    except FileNotFoundError:
        raise UsageError(f"there is no vector file {address}") from None
    except (EOFError, zlib.error, gzip.BadGzipFile, struct.error):
        raise UsageError(f"the vector file {address} is cut off or damaged") from None
    except ValueError as error:
        raise UsageError(f"cannot use the vector file {address}: {error}") from None


def _is_zipped(address: str) -> bool:
    folder, name = file_at(address)
    with folder.open(name) as stream:
        return stream.read(2) == b"\x1f\x8b"


@contextmanager
def _unzipped(address: str) -> Iterator[IO[bytes]]:
    folder, name = file_at(address)
    with folder.open(name) as stream:
        yield cast(IO[bytes], gzip.open(stream)) if _is_zipped(address) else stream  # noqa: SIM115


def _cached(address: str, is_binary: bool) -> Path:
    """Return a local folder with the vectors in a form that can be mapped, making it once."""
    folder, name = file_at(address)
    key = hashlib.sha256(repr((folder.address, folder.entry(name))).encode()).hexdigest()[:24]
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "scd-ray"
    ready, partial = home / key, home / f"{key}.partial"
    with FileLock(home / f"{key}.lock"):
        if not ready.exists():
            partial.mkdir(exist_ok=True)
            try:
                with _unzipped(address) as stream, (partial / "vectors").open("wb") as out:
                    if is_binary:
                        shutil.copyfileobj(stream, out)
                    else:
                        (partial / "words").write_bytes(b"\n".join(_convert_text(stream, out)))
                partial.rename(ready)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return ready


def _convert_text(stream: IO[bytes], out: IO[bytes]) -> list[bytes]:
    """Write the vectors of a text file as raw floats, and return its words."""
    first = stream.readline(1 << 20).removeprefix(b"\xef\xbb\xbf")
    fields = first.split()
    has_header = len(fields) == 2 and all(map(bytes.isdigit, fields))
    promised, dimensions = map(int, fields) if has_header else (0, max(len(fields) - 1, 2))
    words: list[bytes] = []
    for number, line in enumerate(chain([b"" if has_header else first], stream), start=1):
        if line.strip():
            word, *values = line.rstrip().rsplit(b" ", dimensions)
            try:
                vector = np.array(values, np.float32)
            except ValueError:
                vector = np.zeros(0, np.float32)
            if len(vector) != dimensions or not np.isfinite(vector).all():
                cause = (
                    "cut off or damaged" if words else "not fastText .bin or .vec, nor GloVe text"
                )
                raise ValueError(
                    f"it is {cause}: line {number} is not a word and {dimensions} numbers"
                )
            words.append(word)
            out.write(vector.tobytes())
    if len(words) < max(promised, 1):
        raise ValueError(f"it is cut off or empty: it ends after {len(words)} words")
    return words


def _map_binary(path: Path) -> WordVectors:
    """Map the matrix of a fastText .bin file, and read its words."""
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    header = _FASTTEXT_HEADER.unpack_from(data)
    buckets, shortest, longest = header[10:13]
    entries, count, _, _, pruned = header[15:]
    words, end = [], _FASTTEXT_HEADER.size
    for match in islice(_FASTTEXT_WORD.finditer(data, end), entries):
        words.append(match[1].decode(errors="replace"))
        end = match.end()
    end += 8 * max(pruned, 0)
    quantised, rows, dimensions = struct.unpack_from("<?2q", data, end)
    if quantised:
        raise ValueError("it is a quantised model (.ftz); use the .bin")
    if len(data) < end + 17 + 4 * rows * dimensions:
        raise EOFError
    matrix = np.frombuffer(data, np.float32, rows * dimensions, end + 17).reshape(rows, dimensions)
    return WordVectors(
        words[:count], matrix, Subwords(shortest, longest, buckets) if buckets and longest else None
    )
