"""Speed on one core, as ratios to baselines measured in the same run."""

import os
import statistics
import subprocess
import sys
import time

from corpora import SCD_RAY, corpus, problems
from real_documents import read_sources
from sklearn.feature_extraction.text import TfidfVectorizer

import scd_ray


def race(*contenders, rounds=5):
    """Each one's median seconds. They take turns, so that a busy spell hits them alike."""
    times = [[] for _ in contenders]
    for _ in range(rounds + 1):
        for contender, taken in zip(contenders, times, strict=True):
            started = time.perf_counter()
            contender()
            taken.append(time.perf_counter() - started)
    return [statistics.median(taken[1:]) for taken in times]


def scoring(model, texts):
    return lambda: sum(1 for _ in model.analyze_many(texts))


def process(*command):
    return lambda: subprocess.run(command, check=True, capture_output=True)


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    documents = [problem.paragraphs for problem in problems("pan21/validation")]
    texts, paragraphs = list(map("\n".join, documents)), [p for d in documents for p in d]
    models = {name: scd_ray.load(name) for name in ("pan21", "general")}
    tfidf = TfidfVectorizer(analyzer="char", ngram_range=(4, 4), lowercase=False).fit(paragraphs)
    yardstick, *seconds = race(
        lambda: tfidf.transform(paragraphs), *(scoring(m, texts) for m in models.values())
    )
    print(f"yardstick: {len(texts) / yardstick:,.0f} documents/s")
    for name, taken in zip(models, seconds, strict=True):
        print(
            f"analyze_many, {name}: {len(texts) / taken:,.0f} documents/s, "
            f"{yardstick / taken:.2f} times the yardstick"
        )

    novels = [
        p
        for text in read_sources("validation")
        if text["genre"] == "fiction"
        for p in text["paragraphs"]
    ]
    for kind, long in (("novels", novels[:5000]), ("PAN21 problems end to end", paragraphs[:5000])):
        short = [long[at : at + 7] for at in range(0, len(long), 7)]
        for name, model in models.items():
            whole, cut = race(scoring(model, [long]), scoring(model, short), rounds=3)
            print(
                f"5,000 paragraphs of {kind}, {name}: {whole:.2f} s, {whole / cut:.1f} times "
                f"their cost in sevens"
            )

    tensorflow, explain, usage = race(
        process(sys.executable, "-c", "import tensorflow"),
        process(*SCD_RAY, "explain", corpus("essays/unlabelled/essay-1.txt")),
        process(*SCD_RAY, "--help"),
    )
    print(
        f"importing TensorFlow: {tensorflow:.2f} s; explain {explain / tensorflow:.2f} times "
        f"that, --help {usage / tensorflow:.2f}"
    )
