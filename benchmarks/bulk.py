"""`predict` at scale: its rate over one core's, the driver's memory, and a run with nothing new.

python benchmarks/bulk.py [files | rows | memory] [COUNT]
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import pyarrow as pa
from corpora import SCD_RAY, problems
from timing import one_core, race, scoring

import scd_ray

TABLES = 100


class Run(NamedTuple):
    seconds: float
    driver_megabytes: float
    actor_megabytes: float


def measure(name, source, output, *options):
    started, own, actors = time.time(), 0, 0
    command = [*SCD_RAY, "predict", "-i", source, "-o", output, *options]
    driver = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while driver.poll() is None:
        with suppress(psutil.Error):
            own = max(own, driver.memory_info().rss / 1e6)
            for child in driver.children(recursive=True):
                if "MapWorker" in child.name():
                    actors = max(actors, child.memory_info().rss / 1e6)
        with suppress(psutil.TimeoutExpired):
            driver.wait(0.5)
    assert driver.wait() == 0
    seconds = time.time() - started
    print(f"{name:34} {seconds:7.1f} s  driver {own:4.0f} MB  actor {actors:4.0f} MB", flush=True)
    return Run(seconds, own, actors)


def write_files(folder, texts, count):
    for number in range(count):
        if number % 1000 == 0:
            (part := folder / str(number // 1000)).mkdir(parents=True)
        (part / f"{number}.txt").write_text(texts[number % len(texts)])


def write_tables(folder, texts, count):
    folder.mkdir()
    quoted = list(map(json.dumps, texts))
    for table in range(TABLES):
        numbers = range(table, count, TABLES)
        lines = "".join(f'{{"id": {n}, "text": {quoted[n % len(quoted)]}}}\n' for n in numbers)
        packed = pa.Codec("gzip", compression_level=1).compress(lines.encode())
        (folder / f"{table}.jsonl.gz").write_bytes(packed)


def over_one_core(kind, write, texts, count, scratch, *options):
    with one_core():
        [seconds] = race(scoring(scd_ray.load(), texts), rounds=3)
    write(scratch / "in", texts, count)
    arguments = (scratch / "in", scratch / "out", "--workers", "2", *options)
    first, again = measure(f"{count:,} {kind}", *arguments), measure("nothing new", *arguments)
    rate, alone = count / first.seconds, len(texts) / seconds
    print(f"  {rate:,.0f}/s, {rate / alone:.2f} times one core's {alone:,.0f}/s")
    print(f"  nothing new: {again.seconds / first.seconds:.3f} of the first run")


def driver_memory(count, scratch):
    """The texts are too short to judge, so that millions of them take only minutes."""
    peaks = []
    for rows in (100_000, count):
        write_tables(source := scratch / str(rows), ["A short note."], rows)
        arguments = (source, scratch / f"out-{rows}", "--workers", "2", "--table-only")
        peaks.append(measure(f"{rows:,} short rows", *arguments).driver_megabytes)
    print(f"  the driver's peak: {peaks[1] / peaks[0]:.2f} times as much")


if __name__ == "__main__":
    counts = {"files": 100_000, "rows": 1_000_000, "memory": 10_000_000}
    texts = ["\n".join(problem.paragraphs) for problem in problems("pan21/validation")]
    for kind in sys.argv[1:2] or counts:
        count = int(sys.argv[2]) if sys.argv[2:] else counts[kind]
        with tempfile.TemporaryDirectory() as folder:
            if kind == "files":
                over_one_core(kind, write_files, texts, count, Path(folder))
            elif kind == "rows":
                over_one_core(kind, write_tables, texts, count, Path(folder), "--table-only")
            else:
                driver_memory(count, Path(folder))
