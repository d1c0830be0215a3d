"""What cover text does to honest essays, how much prose is left out, and when habits are shown.

The wordings in cover_texts.txt are model-written, and the classifier was not trained on them.
"""

import random
from collections import Counter
from pathlib import Path

from corpora import problems, read_sources
from measures import flagged, rate

import scd_ray
from scd_ray.report.differences import contrast
from scd_ray.report.document_page import describe_changes


def with_cover_text(model, essays):
    covers = Path(__file__).with_name("cover_texts.txt").read_text().splitlines()
    print(f"honest essays flagged {rate(flagged(model, essays))}")
    before = [[cover, *essay] for cover in covers for essay in essays]
    after = [[*essay, cover] for cover in covers for essay in essays]
    for name, texts, place in (("before", before, 0), ("after", after, -1)):
        left_out = [a.paragraph_roles[place] != "prose" for a in model.analyze_many(texts)]
        print(f"  with cover text {name}: {rate(flagged(model, texts))}; left out {rate(left_out)}")


def prose_left_out(model, texts):
    words = Counter()
    for analysis in model.analyze_many(text["paragraphs"] for text in texts):
        for role, paragraph in zip(analysis.paragraph_roles, analysis.paragraphs, strict=True):
            words[str(role)] += len(paragraph.split())
    print("words by role:", {role: f"{n / words.total():.2%}" for role, n in words.most_common()})


def habits_shown(model, honest, mixed):
    draw, essays = random.Random(0), [model.select(essay).prose for essay in honest]
    cuts = [(essay, draw.randrange(1, len(essay))) for essay in essays for _ in range(5)]
    shown = [bool(contrast(essay[:at], essay[at:]).differences) for essay, at in cuts]
    print(f"habits shown for honest essays split at random: {rate(shown)}")
    shown = [
        any(c.contrast and c.contrast.differences for c in describe_changes(a).values())
        for a in model.analyze_many(mixed)
        if a.verdict == "style-change"
    ]
    print(f"  and for flagged inserted passages: {rate(shown)}")


if __name__ == "__main__":
    model, inserted = scd_ray.load(), problems("trials/inserted")
    honest = [problem.paragraphs for problem in inserted if not problem.truth["multi-author"]]
    with_cover_text(model, honest)
    prose_left_out(model, read_sources("validation", "authors/sources"))
    habits_shown(model, honest, [p.paragraphs for p in inserted if p.truth["multi-author"]])
