"""Error rates of `verify` on unseen genres, beside Burrows' Delta.

python benchmarks/references.py [MODEL]
"""

import sys

import numpy as np
from corpora import corpus, json_lines
from delta import Delta
from measures import auc, rate

import scd_ray
from scd_ray.models.general.verification import Reference, corpus_mean


def report(name, other, found):
    flags = np.array([verification.verdict == "differs" for verification in found])
    scores = [verification.other_author_probability or 0 for verification in found]
    print(f"{name:22} false alarms {rate(flags[~other])}  found {rate(flags[other])}", end="")
    print(f"  AUC {auc(other, scores)}")


def as_a_corpus(model, cases):
    """Verify as the command does, from the mean style of all the references."""
    known = [[Reference.of("", model.select(text)) for text in c["references"]] for c in cases]
    comparer = model.comparer(corpus_mean(model.extractor, known))
    return [comparer.verify(model.select(c["text"]), r) for c, r in zip(cases, known, strict=True)]


def delta_distances(cases):
    """Delta too learns its words from the genre's references."""
    delta = Delta([text for case in cases for text in case["references"]])
    pairs = ([" ".join(c["text"]), " ".join(map(" ".join, c["references"]))] for c in cases)
    return [delta.distances(pair)[0, 1] for pair in pairs]


if __name__ == "__main__":
    model = scd_ray.load(*sys.argv[1:])
    cases = sorted(json_lines(corpus("trials/references.jsonl")), key=lambda case: case["genre"])
    genres = [[c for c in cases if c["genre"] == g] for g in sorted({c["genre"] for c in cases})]
    other = np.array([not case["same"] for case in cases])
    report("one at a time", other, [model.verify(c["text"], c["references"]) for c in cases])
    report("a genre as a corpus", other, [v for own in genres for v in as_a_corpus(model, own)])
    print(f"Delta's AUC {auc(other, [d for own in genres for d in delta_distances(own)])}")
