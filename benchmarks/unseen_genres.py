"""Train `general` without a genre, test it there, then adapt it to that genre and test again.

python benchmarks/unseen_genres.py [GENRE...]
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from corpora import corpus, problems, run
from real_documents import by_genre, detection, read_sources

import scd_ray

GENRES = ("government-blog", "opinion", "project-blog", "proposals")

if __name__ == "__main__":
    validation = by_genre(problems("prose/validation"))
    for genre in sys.argv[1:] or GENRES:
        with tempfile.TemporaryDirectory() as folder:
            sources, table, without, adapted = (
                Path(folder, name) for name in ("in", "t.jsonl", "without", "adapted")
            )
            shutil.copytree(
                corpus("prose/sources"), sources, ignore=shutil.ignore_patterns(f"{genre}.*")
            )
            run("train", "general", "-i", sources, "-i", corpus("pan21/train"), "-o", without)
            detection(scd_ray.load(without), f"{genre}, left out", validation[genre])

            texts = [text["paragraphs"] for text in read_sources("train") if text["genre"] == genre]
            table.write_text(
                "".join(json.dumps({"id": n, "text": t}) + "\n" for n, t in enumerate(texts))
            )
            run("adapt", "-i", table, "-o", adapted, "--model", without)
            detection(scd_ray.load(adapted), f"{genre}, adapted", validation[genre])
