"""The papers' systems at scale.

python benchmarks/papers.py attribution MODEL   Algorithm 1, against one `predict` call a pair
python benchmarks/papers.py search              48 trials, two at a time and killed, against one
python benchmarks/papers.py vectors             what a second actor adds, with 2 GB of vectors
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from corpora import SCD_RAY, corpus, problems, run

import scd_ray
from scd_ray.papers.attribution import attribute

SEARCH = """
based_on = "deibel-features"
[settings]
epochs = 4
batch_size = 8
[search]
width1 = [32, 192, 352, 512]
width2 = [32, 192, 352, 512]
learning_rate = [0.01, 0.001, 0.0001]
"""


def attribution(folder):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    model = scd_ray.load(folder)
    documents = [problem.paragraphs for problem in problems("pan21/validation")]
    rows = model.encode(documents)
    findings = model.find_in(rows, list(map(len, documents)))
    started = time.perf_counter()
    attribute(
        [finding.changes for finding in findings], lambda pairs: model.judge(rows, pairs) > 0.5
    )
    batched = time.perf_counter() - started

    def one_call(pair):
        return (
            model.lstm.predict(model.paragraph_inputs(rows[None, pair]), verbose=0)[0, 1, 0] > 0.5
        )

    one_call([0, 1])
    calls, first, timed = 0, 0, []
    for finding in findings:
        for paragraph in first + 1 + np.flatnonzero(finding.changes):
            pairs = np.array([(earlier, paragraph) for earlier in range(first, paragraph)])
            differ = model.judge(rows, pairs) > 0.5
            needed = len(pairs) if differ.all() else differ.argmin() + 1
            calls += needed
            for pair in pairs[: needed * (len(timed) < 200)]:
                started = time.perf_counter()
                one_call(pair)
                timed.append(time.perf_counter() - started)
        first += len(finding.authors)
    looped = calls * np.mean(timed)
    print(f"batched: {batched:.2f} s for {len(documents):,} documents")
    print(
        f"the loop's {calls:,} calls, at the mean of the first {len(timed)}: {looped:.0f} s, "
        f"{looped / batched:.0f} times as long"
    )


def some_problems(folder, count):
    folder.mkdir()
    for truth in sorted(corpus("pan21/train").glob("truth-*"))[:count]:
        for path in (truth, truth.with_name(truth.stem.removeprefix("truth-") + ".txt")):
            shutil.copy(path, folder)
    return folder


def search(scratch):
    (scratch / "search.toml").write_text(SEARCH)
    command = ["tune", scratch / "search.toml", "-i", some_problems(scratch / "in", 300)]
    command += ["--vectors", corpus("glove.6B.50d.excerpt.txt.gz"), "--workers"]
    two, started = [*command, "2", "-o", scratch / "two"], time.perf_counter()
    with subprocess.Popen(
        [*SCD_RAY, *two], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while len(list(scratch.glob("two/trials/*.json"))) <= 24:
            assert process.poll() is None
            time.sleep(0.2)
        process.kill()
    done = {path: path.read_text() for path in scratch.glob("two/trials/*.json")}
    run(*two)
    parallel = time.perf_counter() - started
    repeated = sum(path.read_text() != record for path, record in done.items())
    trials = len(pd.read_parquet(scratch / "two/trials.parquet"))
    print(
        f"{trials} trials, two at a time, killed after {len(done) - 1} and resumed: "
        f"{parallel:.0f} s, {repeated} repeated",
        flush=True,
    )
    serial = run(*command, "1", "-o", scratch / "one")
    print(f"one at a time: {serial:.0f} s; ratio {parallel / serial:.2f}")


def vectors(scratch):
    import fasttext

    source = some_problems(scratch / "in", 100)
    (scratch / "text").write_bytes(b"\n".join(path.read_bytes() for path in source.glob("*.txt")))
    big = fasttext.train_unsupervised(
        str(scratch / "text"), dim=300, bucket=1_700_000, epoch=1, verbose=0
    )
    big.save_model(str(scratch / "big.bin"))
    del big
    run(
        "train",
        "deibel",
        "-i",
        source,
        "-o",
        scratch / "model",
        "--vectors",
        scratch / "big.bin",
        "--set",
        "epochs=1",
    )
    peaks = []
    for workers in ("1", "2"):
        command = [
            "predict",
            "-i",
            corpus("pan21/validation"),
            "-o",
            scratch / workers,
            "--model",
            scratch / "model",
            "--workers",
            workers,
        ]
        driver, peak = (
            psutil.Popen(
                [*SCD_RAY, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            ),
            0,
        )
        while driver.poll() is None:
            with suppress(psutil.Error):
                # The proportional size counts a shared page once among its sharers.
                actors = [p for p in driver.children(recursive=True) if "ShardActor" in p.name()]
                peak = max(peak, sum(actor.memory_full_info().pss for actor in actors))
            time.sleep(0.5)
        assert driver.wait() == 0
        peaks.append(peak / 1e9)
    size = (scratch / "big.bin").stat().st_size / 1e9
    print(
        f"{size:.2f} GB of vectors: one actor {peaks[0]:.2f} GB, and a second adds "
        f"{peaks[1] - peaks[0]:.2f} GB"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        match sys.argv[1:]:
            case ["attribution", folder]:
                attribution(folder)
            case ["search"]:
                search(Path(scratch))
            case ["vectors"]:
                vectors(Path(scratch))
            case _:
                sys.exit(__doc__)
