"""Error rates of a model for real documents, on sets that it was not trained or tuned on.

python benchmarks/real_documents.py [MODEL]
"""

import sys
from collections import Counter

import numpy as np
from corpora import problems
from measures import by_genre, detection, flagged, rate

import scd_ray

# Model-written, as are the references.
QUOTATION = (
    "It is the peculiar misfortune of our age that we have multiplied the instruments of "
    "instruction, whilst neglecting those habits of patient attention without which no "
    "instruction, however ingenious, can be of the smallest service to the learner."
)
REFERENCES = [
    "References",
    "Example, A. B. (2015). Attention, schooling and the long day: Evidence from an invented "
    "sample. Journal of Imaginary Studies, 12(3), 45-67.",
    'Sample, Chris. "Why Homework Fails, and What Might Replace It." The Fictional Review, vol. 4, '
    "no. 2, 2018, pp. 101-119, www.example.org/homework.",
]
SETS = ("trials/inserted", "trials/inserted-2023", "trials/unseen", "prose/validation")


def calibration(model, chosen):
    """With the documents weighted to the share of multi-author ones that the model assumes."""
    analyses = model.analyze_many(problem.paragraphs for problem in chosen)
    said = np.array([analysis.multi_author_probability for analysis in analyses])
    multi = np.array([p.truth["multi-author"] for p in chosen], bool)
    share = model.manifest.operating_point["multi_author_share"]
    weights = np.where(multi, share / multi.mean(), (1 - share) / (1 - multi.mean()))
    for low in np.arange(0, 1, 0.2):
        band = (low <= said) & (said < low + 0.2 + 1e-9)
        if band.any():
            mean, true = (np.average(x[band], weights=weights[band]) for x in (said, multi))
            print(f"  said {mean:.2f}, true {true:.2f} ({band.sum()} documents)")


def claims(model, chosen):
    """What the flagged multi-author documents' analyses say, against the truth."""
    marked, too_many, evidence = [], [], Counter()
    analyses = model.analyze_many(problem.paragraphs for problem in chosen)
    for problem, analysis in zip(chosen, analyses, strict=True):
        if problem.truth["multi-author"] and analysis.verdict == "style-change":
            true, given = np.array(problem.authors), np.array(analysis.paragraph_authors)
            is_guest = true != np.bincount(true).argmax()
            marked.append((given[is_guest] != np.bincount(given[~is_guest]).argmax()).mean() >= 0.5)
            too_many.append(given.max() > true.max() + 1)
            evidence[" and ".join(analysis.evidence)] += 1
    print(f"  the passage is marked {rate(marked)}, too many authors {rate(too_many)}")
    print(f"  flagged on {dict(evidence)}")


def by_length(model, chosen):
    single = [problem.paragraphs for problem in chosen if not problem.truth["multi-author"]]
    alarms, lengths = flagged(model, single), np.array(list(map(len, single)))
    for low, high in ((2, 4), (5, 7), (8, 10), (11, 99)):
        band = (low <= lengths) & (lengths <= high)
        print(f"false alarms at {low} to {high} paragraphs {rate(alarms[band])}")


def with_citations(model, essays):
    single = [problem.paragraphs for problem in essays if not problem.truth["multi-author"]]
    for name, quotation in (
        ("nothing added", None),
        ("in quotation marks", [f'"{QUOTATION}" (Example, 2015, p. 46)']),
        ("introduced, unmarked", ["As one writer puts it:", QUOTATION]),
        ("indented", [f"    {QUOTATION}"]),
        ("cited, unmarked", [f"{QUOTATION} (Example 46)"]),
    ):
        texts = [
            "\n\n".join([*e[:2], *quotation, *e[2:], *REFERENCES] if quotation else e)
            for e in single
        ]
        print(f"essays, quotation {name:22} flagged {rate(flagged(model, texts))}")


if __name__ == "__main__":
    model, sets = scd_ray.load(*sys.argv[1:]), {name: problems(name) for name in SETS}
    for name, chosen in sets.items():
        detection(model, name, chosen)
        claims(model, chosen)
        for genre, members in by_genre(chosen).items():
            detection(model, f"  {genre}", members)
    everything = [problem for chosen in sets.values() for problem in chosen]
    calibration(model, everything)
    by_length(model, everything)
    detection(model, "prose/one-author-two-texts", problems("prose/one-author-two-texts"))
    essays = problems("essays/validation")
    detection(model, "essays/validation", essays)
    with_citations(model, essays)
