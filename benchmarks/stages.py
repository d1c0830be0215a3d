"""Where the time of `analyze_many` goes."""

import pkgutil
import time
from collections import Counter
from contextlib import ExitStack
from unittest.mock import patch

from corpora import problems
from timing import one_core, race, scoring

import scd_ray

STAGES = {
    "choosing the prose": "scd_ray.models.model.Model._select_each",
    "features": "scd_ray.features.extractor.FeatureExtractor.extract",
    "comparing pairs": "scd_ray.features.extractor.ParagraphFeatures.similarities",
    "the networks": "onnxruntime.InferenceSession.run",
}


def shares(score):
    """Of the time, for each stage. A profiler would inflate the stages written in Python."""
    spent = Counter()

    def timed(stage, function):
        def call(*arguments):
            started = time.perf_counter()
            result = function(*arguments)
            spent[stage] += time.perf_counter() - started
            return result

        return call

    with ExitStack() as stack:
        for stage, name in STAGES.items():
            stack.enter_context(patch(name, timed(stage, pkgutil.resolve_name(name))))
        timed("all", score)()
    return {stage: spent[stage] / spent["all"] for stage in STAGES}


if __name__ == "__main__":
    texts = ["\n".join(problem.paragraphs) for problem in problems("pan21/validation")]
    with one_core():
        for name in ("pan21", "general"):
            score = scoring(scd_ray.load(name), texts)
            print(f"{name}: {race(score, rounds=3)[0] * 1e6 / len(texts):.0f} µs a document")
            for stage, share in shares(score).items():
                print(f"  {stage:24}{share:5.0%}")
