"""Each file format, model and command, on one essay, on 2,400 problems and on a book.

python benchmarks/interfaces.py [MODEL...]
"""

import html
import itertools
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import docx
import pandas as pd
from corpora import corpus, problems, read_sources, run
from timing import process, race, scoring

import scd_ray
from scd_ray.errors import DocumentError


def saved_as_each_format(path, paragraphs):
    for ending in ("txt", "md"):
        path.with_suffix(f".{ending}").write_text("\n\n".join(paragraphs))
    page = "".join(f"<p>{html.escape(text)}</p>" for text in paragraphs)
    path.with_suffix(".html").write_text(f"<meta charset=utf-8>{page}")
    word = docx.Document()
    for text in paragraphs:
        word.add_paragraph(text)
    word.save(path.with_suffix(".docx"))
    if shutil.which("soffice"):
        for ending in ("pdf", "odt", "rtf", "epub"):
            convert = ("soffice", "--headless", "--convert-to", ending, "--outdir", path.parent)
            process(*convert, path.with_suffix(".docx"))()
    return sorted(path.parent.glob(f"{path.name}.*"))


def formats(model, name, paragraphs, scratch):
    files = saved_as_each_format(scratch / name, paragraphs)
    reads = (partial(scd_ray.read, file) for file in files)
    analysing, *reading = race(scoring(model, [paragraphs]), *reads, rounds=3)
    print(f"{name}, {len(paragraphs):,} paragraphs: analysing takes {analysing * 1e3:.1f} ms")
    for file, taken in zip(files, reading, strict=True):
        print(f"  reading {file.suffix:6}{taken * 1e3:8.1f} ms, {taken / analysing:.2f} times that")


def models(names, documents, book):
    for name in names:
        model = scd_ray.load(name)
        one, many = race(scoring(model, documents[:1]), scoring(model, documents), rounds=1)
        try:
            long = f"{race(scoring(model, [book]), rounds=1)[0]:.2f} s"
        except DocumentError:
            long = "refused"
        print(f"{name}: one {one * 1e3:.1f} ms, many {len(documents) / many:,.0f}/s, book {long}")


def commands(documents, scratch):
    table = pd.DataFrame({"text": list(map("\n".join, documents))}).reset_index(names="id")
    table.to_parquet(scratch / "table.parquet")
    table.to_json(scratch / "table.jsonl", orient="records", lines=True)
    outputs, pan = (scratch / str(n) for n in itertools.count()), corpus("pan21/validation")
    for name, arguments in {
        "explain --html, essay": ("explain", scratch / "essay.txt", "--html", next(outputs)),
        "explain, book": ("explain", scratch / "book.txt"),
        "explain --html, book": ("explain", scratch / "book.txt", "--html", next(outputs)),
        "predict, essay": ("predict", "-i", scratch / "essay.txt", "-o", next(outputs)),
        "predict, files": ("predict", "-i", pan, "-o", scratch / "out"),
        "predict, files, on Ray": ("predict", "-i", pan, "-o", next(outputs), "--workers", 2),
        "predict, Parquet": ("predict", "-i", scratch / "table.parquet", "-o", next(outputs)),
        "predict, JSON Lines": ("predict", "-i", scratch / "table.jsonl", "-o", next(outputs)),
        "overview": ("overview", scratch / "out"),
        "evaluate": ("evaluate", "-p", scratch / "out", "-t", pan),
    }.items():
        print(f"{name:26}{run(*arguments):6.1f} s", flush=True)


if __name__ == "__main__":
    documents = [problem.paragraphs for problem in problems("pan21/validation")]
    essay = scd_ray.read(corpus("essays/unlabelled/essay-1.txt")).paragraphs
    book = max((text["paragraphs"] for text in read_sources("validation")), key=len)
    with tempfile.TemporaryDirectory() as folder:
        formats(scd_ray.load(), "essay", essay, Path(folder))
        formats(scd_ray.load(), "book", book, Path(folder))
        models(["general", "pan21", *sys.argv[1:]], documents, book)
        commands(documents, Path(folder))
