"""`predict` at scale: time against size and workers, memory, and a run with nothing new.

python benchmarks/bulk.py [FILES ROWS]
"""

import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from corpora import SCD_RAY, problems


class Run(NamedTuple):
    seconds: float
    steady_rate: float | None
    actor_megabytes: float


def measure(name, source, output, *options):
    """The steady rate is of batches over time, without the first and last tenth."""
    started = time.time()
    command = [*SCD_RAY, "predict", "-i", source, "-o", output, *options]
    driver = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    memory, batches, peak = defaultdict(list), {}, 0
    while driver.poll() is None:
        with suppress(psutil.Error, OSError):
            peak = max(peak, driver.memory_info().rss / 1e6)
            for path in Path(output).glob(".scd-ray/journal/*.parquet"):
                if path not in batches:
                    batches[path] = path.stat().st_mtime, pq.read_metadata(path).num_rows
            for child in driver.children(recursive=True):
                if "ScoringActor" in child.name():
                    memory[child.pid].append(child.memory_info().rss / 1e6)
        with suppress(psutil.TimeoutExpired):
            driver.wait(1)
    assert driver.wait() == 0
    seconds, rate = time.time() - started, None
    line = f"{name:34} {seconds:7.1f} s  driver {peak:5.0f} MB"
    if len(batches) > 9:
        times, sizes = np.array(sorted(batches.values()))[
            len(batches) // 10 : -len(batches) // 10
        ].T
        rate = np.polyfit(times - started, np.cumsum(sizes), 1)[0]
        line += f"  steady {rate:5.0f}/s"
    if memory:
        samples = max(memory.values(), key=len)
        line += f"  actor {samples[len(samples) // 5]:.0f} MB early, {max(samples):.0f} MB at most"
    print(line, flush=True)
    return Run(seconds, rate, max(map(max, memory.values()), default=0))


def write_files(folder, texts, count):
    for number in range(count):
        if number % 1000 == 0:
            (part := folder / str(number // 1000)).mkdir(parents=True)
        (part / f"{number}.txt").write_text(texts[number % len(texts)])


def write_table(path, texts, count):
    schema = pa.schema({"id": pa.string(), "text": pa.string()})
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for start in range(0, count, 100_000):
            numbers = range(start, min(count, start + 100_000))
            columns = [[f"document-{n}" for n in numbers], [texts[n % len(texts)] for n in numbers]]
            writer.write_table(pa.table(columns, schema=schema))


if __name__ == "__main__":
    files, rows = map(int, sys.argv[1:] or (100_000, 1_000_000))
    texts = ["\n".join(problem.paragraphs) for problem in problems("pan21/validation")]
    for kind, count, write, options in (
        ("files", files, write_files, []),
        ("rows.parquet", rows, write_table, ["--table-only"]),
    ):
        with tempfile.TemporaryDirectory() as scratch:
            small, large, out = (
                Path(scratch, f"{size}-{kind}") for size in ("small", "large", "out")
            )
            write(small, texts, count // 10)
            write(large, texts, count)
            options = [*options, "--workers"]
            tenth = measure(f"{count // 10:,} {kind}", small, out / "a", *options, "2")
            two = measure(f"{count:,} {kind}", large, out / "b", *options, "2")
            again = measure(f"{count:,} {kind}, nothing new", large, out / "b", *options, "2")
            source = large if kind == "files" else small
            one = measure(f"{kind}, one worker", source, out / "c", *options, "1")
            print(f"  ten times the input: {two.seconds / tenth.seconds:.1f} times as long")
            print(f"  nothing new: {again.seconds / two.seconds:.3f} of the first run")
            print(f"  two workers: {two.steady_rate / one.steady_rate:.2f} times one's steady rate")
