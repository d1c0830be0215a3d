"""Made-up corpora, and the command run as users run it."""

import io
import json
import random
import socket
import subprocess
import sys
import time
import zipfile
from itertools import pairwise
from pathlib import Path

import pandas as pd

from scd_ray.batch import run as batch
from scd_ray.batch.scoring import Scoring
from scd_ray.documents.corpus import Corpus
from scd_ray.documents.rows import Columns
from scd_ray.models.folder import read_model
from scd_ray.storage import folder_at

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
# The examples' paragraphs, without their titles. The third and fourth of TWO are another's.
ONE, TWO = (
    (EXAMPLES / name).read_text().strip().split("\n\n")[1:]
    for name in ("one-author.txt", "two-authors.txt")
)
_COMMON = (
    "the and to of that it for with you this are be have not but they from we my which".split()
)


def paragraph(author, rng):
    """Nonsense in one of endlessly many styles."""
    habits = random.Random(author)
    syllables = [c + v for c in habits.sample("bcdfghjklmnprstvwz", 7) for v in "aeiou"]
    own = ["".join(habits.choices(syllables, k=habits.randint(2, 3))) for _ in range(120)]
    words = own + habits.sample(_COMMON, 8) * 8
    comma, stop = habits.choice([",", ";", " -", ""]), habits.choice([".", "!", "..."])
    capital, length = habits.choice([str.capitalize, str]), habits.randint(5, 10)

    def clause():
        return " ".join(rng.choices(words, k=length))

    return " ".join(capital(f"{clause()}{comma} {clause()}{stop}") for _ in range(3))


def jumbled(source, rng):
    """A paragraph in the vocabulary of these paragraphs, with none of their sentences."""
    return " ".join(rng.choices(" ".join(source).split(), k=60)) + "."


def write_problems(folder, count, seed=0):
    rng = random.Random(seed)
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(1, count + 1):
        pool = [rng.random() for _ in range(rng.randint(1, 3))]
        writers = [rng.choice(pool) for _ in range(rng.randint(3, 6))]
        authors = [list(dict.fromkeys(writers)).index(writer) + 1 for writer in writers]
        truth = {
            "authors": max(authors),
            "multi-author": int(max(authors) > 1),
            "changes": [int(a != b) for a, b in pairwise(authors)],
            "paragraph-authors": authors,
        }
        (folder / f"problem-{number}.txt").write_text("\n".join(paragraph(w, rng) for w in writers))
        (folder / f"truth-problem-{number}.json").write_text(json.dumps(truth))
    return folder


def scd_ray_command(*arguments):
    return [sys.executable, "-m", "scd_ray", *map(str, arguments)]


def run(*arguments, status=0, **options):
    result = subprocess.run(
        scd_ray_command(*arguments), capture_output=True, text=True, timeout=400, **options
    )
    assert result.returncode == status, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def solutions(address):
    folder = folder_at(address)
    names = [e.name for e in folder.entries() if e.name.rpartition("/")[2].startswith("solution-")]
    return dict(zip(names, folder.each(folder.read, names), strict=True))


def summary(address):
    return json.loads(folder_at(address).read("summary.json"))


def upload(source, address):
    folder = folder_at(address)
    folder.each(lambda path: folder.write(path.name, path.read_bytes()), source.iterdir())
    return address


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def predict(sources, output, model="general", columns=None, **options):
    """Run in this process, and give the summary."""
    corpus = Corpus.at(sources if isinstance(sources, list) else [sources], columns or Columns())
    return batch.run(
        corpus, folder_at(output), Scoring(read_model(model)), batch.RunOptions(**options)
    )[0]


def table(output):
    return pd.read_parquet(output / "results.parquet").set_index("document").sort_index()
