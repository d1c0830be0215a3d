"""Error rates of a model for real documents, on the validation splits.

python benchmarks/real_documents.py [MODEL]
"""

import json
import sys
from collections import defaultdict

import numpy as np
from corpora import corpus, problems
from sklearn.metrics import f1_score, roc_auc_score

import scd_ray
from scd_ray.documents.document import Document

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


def flagged(model, texts):
    return np.array([analysis.verdict == "style-change" for analysis in model.analyze_many(texts)])


def detection(model, name, chosen):
    analyses = list(model.analyze_many(Document(p.paragraphs, is_problem=True) for p in chosen))
    multi = np.array([p.truth["multi-author"] for p in chosen], bool)
    flags = np.array([analysis.verdict == "style-change" for analysis in analyses])
    line = f"{name:30} {len(chosen):5} documents  false alarms {flags[~multi].mean():6.1%}"
    if multi.any():
        auc = roc_auc_score(multi, [analysis.multi_author_probability for analysis in analyses])
        true, given = (np.concatenate([x.changes for x in side]) for side in (chosen, analyses))
        line += f"  found {flags[multi].mean():6.1%}  AUC {auc:.3f}"
        line += f"  changes F1 {f1_score(true, given, average='macro'):.3f}"
    print(line)


def by_genre(chosen):
    genres = defaultdict(list)
    for problem in chosen:
        genres[problem.truth["genre"]].append(problem)
    return dict(sorted(genres.items()))


def calibration(model, chosen):
    """With the documents weighted to the share of multi-author ones that the model assumes."""
    analyses = model.analyze_many(Document(p.paragraphs, is_problem=True) for p in chosen)
    said = np.array([analysis.multi_author_probability for analysis in analyses])
    multi = np.array([p.truth["multi-author"] for p in chosen], bool)
    share = model.manifest.operating_point["multi_author_share"]
    weights = np.where(multi, share / multi.mean(), (1 - share) / (1 - multi.mean()))
    for low in np.arange(0, 1, 0.2):
        band = (low <= said) & (said < low + 0.2 + 1e-9)
        if band.any():
            mean, true = (np.average(x[band], weights=weights[band]) for x in (said, multi))
            print(f"  said {mean:.2f}, true {true:.2f} ({band.sum()} documents)")


def lengths(model, sources):
    """Single-author passages, and the same with three paragraphs by another author of the genre."""
    random = np.random.default_rng(0)
    for length in (10, 100, 1000):
        groups = defaultdict(list)
        for text in sources:
            starts = range(0, len(text["paragraphs"]) - length + 1, length)
            group = (
                text["author"]
                if length == 1000
                else "fiction"
                if text["genre"] == "fiction"
                else "other genres"
            )
            groups[group] += [(text, text["paragraphs"][at : at + length]) for at in starts]
        for group, passages in sorted(item for item in groups.items() if item[1]):
            passages = [passages[n] for n in random.permutation(len(passages))[:400]]
            spliced, places = [], []
            for text, passage in passages:
                others = [
                    other["paragraphs"]
                    for other in sources
                    if other["genre"] == text["genre"]
                    and other["author"] != text["author"]
                    and len(other["paragraphs"]) >= 3
                ]
                guest = others[random.integers(len(others))]
                origin, place = random.integers(len(guest) - 2), random.integers(1, length - 3)
                spliced.append(passage[:place] + guest[origin : origin + 3] + passage[place + 3 :])
                places.append(place)
            analyses = list(model.analyze_many(spliced))
            authors = [np.array(analysis.paragraph_authors) for analysis in analyses]
            located = [
                (who[at : at + 3] != np.bincount(who).argmax()).sum() >= 2
                for who, at in zip(authors, places, strict=True)
            ]
            alarms = flagged(model, [passage for _, passage in passages])
            print(
                f"{length:5} paragraphs, {group:18} flagged {alarms.sum():3}/{len(alarms):<3} "
                f"{alarms.mean():6.1%}  run located {np.mean(located):6.1%}"
            )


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
        print(f"essays, quotation {name:22} flagged {flagged(model, texts).mean():6.1%}")


def read_sources(split):
    return [
        text | {"genre": path.stem}
        for path in sorted(corpus("prose/sources").glob("*.jsonl"))
        for text in map(json.loads, path.read_bytes().splitlines())
        if text["split"] == split
    ]


if __name__ == "__main__":
    model = scd_ray.load(*sys.argv[1:])
    prose, essays = problems("prose/validation"), problems("essays/validation")
    detection(model, "prose/validation", prose)
    for genre, chosen in by_genre(prose).items():
        detection(model, f"  {genre}", chosen)
    calibration(model, prose)
    detection(model, "prose/one-author-two-texts", problems("prose/one-author-two-texts"))
    detection(model, "essays/validation", essays)
    with_citations(model, essays)
    lengths(model, read_sources("validation"))
