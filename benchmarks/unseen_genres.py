"""Train `general` without some genres, test it there, then adapt it to each and test again.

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

# Two at a time, which halves the training and makes the test no easier.
PAIRS = (("government-blog", "proposals"), ("opinion", "project-blog"))

if __name__ == "__main__":
    validation = by_genre(problems("prose/validation"))
    for genres in [sys.argv[1:]] if sys.argv[1:] else PAIRS:
        with tempfile.TemporaryDirectory() as folder:
            sources, without = Path(folder, "sources"), Path(folder, "without")
            left_out = shutil.ignore_patterns(*(f"{genre}.*" for genre in genres))
            shutil.copytree(corpus("prose/sources"), sources, ignore=left_out)
            run("train", "general", "-i", sources, "-i", corpus("pan21/train"), "-o", without)
            for genre in genres:
                detection(scd_ray.load(without), f"{genre}, left out", validation[genre])
                table, adapted = Path(folder, f"{genre}.jsonl"), Path(folder, genre)
                texts = [
                    text["paragraphs"] for text in read_sources("train") if text["genre"] == genre
                ]
                table.write_text(
                    "".join(json.dumps({"id": n, "text": t}) + "\n" for n, t in enumerate(texts))
                )
                run("adapt", "-i", table, "-o", adapted, "--model", without)
                detection(scd_ray.load(adapted), f"{genre}, adapted", validation[genre])
