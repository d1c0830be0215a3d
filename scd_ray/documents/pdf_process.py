"""Keep `pdf_lines.py` running, since starting it takes ten times as long as an essay does."""

import atexit
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from scd_ray.errors import DocumentError, StorageError

_SECONDS = 120
_MOST_READERS, _BYTES_A_READER = 4, 500_000
Page = dict[str, Any]


def pages_of(data: bytes) -> list[Page]:
    """Return each page's height and lines. A book's pages are shared out among the free cores."""
    # Ray sets this to the number of cores that a worker may use.
    threads = os.environ.get("OMP_NUM_THREADS", "")
    cores = int(threads) if threads.isdecimal() else os.cpu_count() or 1
    shares = max(1, min(cores, _MOST_READERS, len(data) // _BYTES_A_READER))
    readers = [_reader(os.getpid(), share) for share in range(shares)]
    if shares == 1:
        return readers[0].read(_Request(data, 0, 1))
    requests = [_Request(data, share, shares) for share in range(shares)]
    with ThreadPoolExecutor(shares) as pool:
        parts = list(pool.map(_Reader.read, readers, requests))
    return [page for in_turn in zip_longest(*parts) for page in in_turn if page]


class _Request(NamedTuple):
    """A PDF, and which of its pages to read."""

    data: bytes
    share: int
    shares: int


class _Reader:
    """One process of `pdf_lines.py`, which is started when it is needed and after a failure."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)

    def read(self, request: _Request) -> list[Page]:
        with self._turn:
            if self._process:
                # Its fault may be an earlier PDF's, such as memory left in use: a new one decides.
                with suppress(DocumentError):
                    return self._ask_or_stop(request)
            return self._ask_or_stop(request)

    def _ask_or_stop(self, request: _Request) -> list[Page]:
        try:
            return self._ask(request)
        except BaseException:  # an interrupted answer would be taken for the next PDF's
            self._stop()
            raise

    def _ask(self, request: _Request) -> list[Page]:
        if not self._process:
            program = [sys.executable, "-P", str(Path(__file__).with_name("pdf_lines.py"))]
            self._process = subprocess.Popen(
                program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
        process, late = self._process, threading.Event()
        assert process.stdin
        assert process.stdout

        def give_up() -> None:
            late.set()
            process.kill()

        timer = threading.Timer(_SECONDS, give_up)
        timer.start()
        try:
            with suppress(BrokenPipeError):
                header = json.dumps([len(request.data), request.share, request.shares])
                process.stdin.writelines([f"{header}\n".encode(), request.data])
                process.stdin.flush()
            answer = process.stdout.readline()
        finally:
            timer.cancel()
        if late.is_set():  # may pass, on a less busy machine
            raise StorageError(f"reading the PDF took over {_SECONDS} seconds")
        if not answer.endswith(b"\n"):
            raise DocumentError("the PDF is damaged, or too large: it unpacks to over 1 GB")
        result = json.loads(answer)
        if "error" in result:
            raise DocumentError(result["error"])
        return list(result["pages"])

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.kill()


@cache
def _reader(process_id: int, share: int) -> _Reader:
    """Keep readers apart by process, since a forked child must not use its parent's."""
    return _Reader()
