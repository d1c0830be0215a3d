"""Every speed target, each as a ratio to a baseline measured in the same run.

python benchmarks/speed.py [FILES]     # 0 files leaves out the runs on Ray
"""

import sys
import tempfile
from itertools import accumulate
from pathlib import Path

from bulk import measure, write_files
from corpora import SCD_RAY, corpus, json_lines, problems, read_sources
from sklearn.feature_extraction.text import TfidfVectorizer
from slow_s3 import BUCKET, most_served, slow_s3, upload
from timing import one_core, process, race, scoring

import scd_ray

PEAK_MEMORY = """
import re, sys, scd_ray
scd_ray.load(sys.argv[1]).analyze(open(sys.argv[2], newline="").read().split("\\n"))
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def judge(what, value, at_least=0, at_most=float("inf")):
    target = f"at least {at_least}" if at_least else f"at most {at_most}"
    outcome = "met" if at_least <= value <= at_most else "MISSED"
    print(f"{outcome:7}{value:8.2f}  {target:14} {what}", flush=True)


def one_core_rates(models, documents):
    texts, paragraphs = list(map("\n".join, documents)), [p for d in documents for p in d]
    tfidf = TfidfVectorizer(analyzer="char", ngram_range=(4, 4), lowercase=False).fit(paragraphs)
    seconds = race(
        lambda: tfidf.transform(paragraphs), *(scoring(m, texts) for m in models.values())
    )
    yardstick, *rates = (len(texts) / taken for taken in seconds)
    for name, rate in zip(models, rates, strict=True):
        what = f"analyze_many, {name}: {rate:,.0f}/s, over the yardstick's {yardstick:,.0f}/s"
        judge(what, rate / yardstick, at_least=2.5)
    return dict(zip(models, rates, strict=True))


def long_document(models, kind, paragraphs, scratch):
    short = [paragraphs[at : at + 7] for at in range(0, len(paragraphs), 7)]
    (scratch / "long.txt").write_text("\n".join(paragraphs))
    for name, model in models.items():
        whole, cut = race(scoring(model, [paragraphs]), scoring(model, short), rounds=3)
        what = f"{len(paragraphs):,} paragraphs {kind}, {name}"
        judge(f"{what}: {whole:.2f} s, over the same in sevens", whole / cut, at_most=3)
        peak = process(sys.executable, "-c", PEAK_MEMORY, name, scratch / "long.txt")().stdout
        judge(f"{what}: GB", int(peak) * 1024 / 1e9, at_most=1)


def million_words(model, paragraphs, scratch):
    totals = accumulate(len(text.split()) for text in paragraphs)
    chosen = paragraphs[: sum(total <= 1_000_000 for total in totals)]
    (scratch / "long.txt").write_text("\n".join(chosen))
    what = f"{sum(len(text.split()) for text in chosen):,} words"
    judge(f"{what}: seconds", race(scoring(model, [chosen]), rounds=1)[0], at_most=5)
    peak = process(sys.executable, "-c", PEAK_MEMORY, "general", scratch / "long.txt")().stdout
    judge(f"{what}: GB", int(peak) * 1024 / 1e9, at_most=1)


def cold_start():
    tensorflow, explain, usage = race(
        process(sys.executable, "-c", "import tensorflow"),
        process(*SCD_RAY, "explain", corpus("essays/unlabelled/essay-1.txt")),
        process(*SCD_RAY, "--help"),
        rounds=3,
    )
    for name, taken, most in (("explain", explain, 0.5), ("--help", usage, 0.1)):
        what = f"{name}: {taken:.2f} s, over importing TensorFlow in {tensorflow:.2f} s"
        judge(what, taken / tensorflow, at_most=most)


def two_workers(texts, count, one_core_rate, scratch):
    write_files(scratch / "in", texts, count)
    disk = measure(f"{count:,} files", scratch / "in", scratch / "out", "--workers", "2")
    local = count / disk.seconds
    judge(f"--workers 2: {local:,.0f}/s, over one core", local / one_core_rate, at_least=1)

    (scratch / "s3").mkdir()
    with slow_s3(scratch / "s3") as store:
        upload(store, texts, count)
        served = most_served(count // 5)
        addresses = (f"s3://{BUCKET}/{name}" for name in ("in", "out"))
        far = measure(f"{count:,} objects", *addresses, "--workers", "2")
    rate = count / far.seconds
    what = f"S3: {rate:,.0f}/s, over the lower of disk and the server's {served:,.0f}/s"
    judge(what, rate / min(served, local), at_least=0.7)
    judge("an actor's MB", max(disk.actor_megabytes, far.actor_megabytes), at_most=500)


if __name__ == "__main__":
    documents = [problem.paragraphs for problem in problems("pan21/validation")]
    novels = (
        text["paragraphs"] for text in read_sources("validation") if text["genre"] == "fiction"
    )
    with tempfile.TemporaryDirectory() as folder:
        with one_core():
            models = {name: scd_ray.load(name) for name in ("pan21", "general")}
            rates = one_core_rates(models, documents)
            for kind, parts in (("of novels", novels), ("by many authors", documents)):
                long_document(
                    models, kind, [p for part in parts for p in part][:5000], Path(folder)
                )
            books = [p for book in problems("books/validation") for p in book.paragraphs]
            train = json_lines(corpus("books/train.jsonl"))
            books += [paragraph for book in train for paragraph in book["paragraphs"]]
            million_words(models["general"], books, Path(folder))
            cold_start()
        files = int(sys.argv[1]) if sys.argv[1:] else 100_000
        if files:
            two_workers(list(map("\n".join, documents)), files, rates["general"], Path(folder))
