"""Keeps `pdf_lines.py` running, since starting it takes ten times as long as an essay does."""

import atexit
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from scd_ray.errors import DocumentError, StorageError

_SECONDS = 120


def pages_of(data: bytes) -> list[dict[str, Any]]:
    return _reader(os.getpid()).read(data)


class _Reader:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)

    def read(self, data: bytes) -> list[dict[str, Any]]:
        with self._turn:
            if self._process:
                # Its fault may be an earlier PDF's, such as memory left in use: a new one decides.
                with suppress(DocumentError):
                    return self._ask_or_stop(data)
            return self._ask_or_stop(data)

    def _ask_or_stop(self, data: bytes) -> list[dict[str, Any]]:
        try:
            return self._ask(data)
        except BaseException:  # an interrupted answer would be taken for the next PDF's
            self._stop()
            raise

    def _ask(self, data: bytes) -> list[dict[str, Any]]:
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
                process.stdin.writelines([len(data).to_bytes(8), data])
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
def _reader(process_id: int) -> _Reader:
    """One for each process, since a forked child must not share its parent's."""
    return _Reader()
