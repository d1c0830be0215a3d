"""`adapt` on school essays: from one class's worth, from many, and with some multi-author."""

import json
import random
import tempfile
from pathlib import Path

import numpy as np
from corpora import corpus, json_lines, problems, run
from measures import detection, flagged, rate

import scd_ray


def adapted(texts):
    """Give the model that the command makes from these texts, and the seconds that it took."""
    with tempfile.TemporaryDirectory() as folder:
        table, model = Path(folder, "corpus.jsonl"), Path(folder, "model")
        rows = (json.dumps({"id": number, "text": text}) for number, text in enumerate(texts))
        table.write_text("\n".join(rows))
        seconds = run("adapt", "-i", table, "-o", model)
        return scd_ray.load(model), seconds


def one_class(name, texts, chosen, draws=10):
    multi, rates = np.array([problem.truth["multi-author"] for problem in chosen], bool), []
    for seed in range(draws):
        model, seconds = adapted(random.Random(seed).sample(texts, 30))
        flags = flagged(model, [problem.paragraphs for problem in chosen])
        rates.append((flags[~multi].mean(), flags[multi].mean()))
    alarms, found = (f"{r.mean():.1%} ({r.min():.0%} to {r.max():.0%})" for r in np.array(rates).T)
    print(f"{name}, adapted on 30 in {seconds:.1f} s: false alarms {alarms}, found {found}")


def whole_corpus(name, texts, chosen):
    model, seconds = adapted(texts)
    print(f"Adapted on {len(texts):,} in {seconds:.0f} s")
    detection(model, name, chosen)
    flags, lengths = flagged(model, texts), [len(a.paragraphs) for a in model.analyze_many(texts)]
    for low, high in ((2, 4), (5, 6), (7, 99)):
        band = (low <= np.array(lengths)) & (np.array(lengths) <= high)
        print(f"  its own documents of {low} to {high} paragraphs flagged {rate(flags[band])}")


if __name__ == "__main__":
    school = [row["text"] for row in json_lines(corpus("trials/school-essays.jsonl"))]
    learners = [path.read_text() for path in sorted(corpus("essays/unlabelled").glob("*.txt"))]
    for name, texts in (("trials/inserted", school), ("essays/validation", learners)):
        one_class(name, texts, problems(name))
        whole_corpus(name, texts, problems(name))

    # Some multi-author problems go in, unlabelled, and the rest stay unseen.
    validation = problems("essays/validation")
    planted = [p for p in validation if p.truth["multi-author"]][: len(learners) // 9]
    mixed = learners + ["\n\n".join(problem.paragraphs) for problem in planted]
    rest = [problem for problem in validation if problem not in planted]
    detection(adapted(mixed)[0], "with a tenth multi-author", rest)
