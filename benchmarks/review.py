"""`review` on a zip of Word, PDF and OpenDocument essays, each with a cover sheet.

python benchmarks/review.py     # needs LibreOffice's soffice
"""

import tempfile
import zipfile
from pathlib import Path

import docx
from corpora import corpus, json_lines, run
from timing import process

COVERS = Path(__file__).with_name("cover_texts.txt").read_text().splitlines()


def submissions(texts, folder):
    for number, text in enumerate(texts):
        word = docx.Document()
        for paragraph in ("Cover sheet", COVERS[0], COVERS[5], *text):
            word.add_paragraph(paragraph)
        word.save(folder / f"student{chr(97 + number % 26)}_{1000 + number}_7700_essay.docx")
    files = sorted(folder.iterdir())
    endings = [("docx", "pdf", "odt")[number % 3] for number in range(len(files))]
    for start, ending in ((1, "pdf"), (2, "odt")):
        convert = ("soffice", "--headless", "--convert-to", ending, "--outdir", folder)
        process(*convert, *files[start::3])()
    return [file.with_suffix(f".{end}") for file, end in zip(files, endings, strict=True)]


if __name__ == "__main__":
    essays = [row["text"] for row in json_lines(corpus("trials/school-essays.jsonl"))[:400]]
    with tempfile.TemporaryDirectory() as scratch:
        split = [text.splitlines() if isinstance(text, str) else text for text in essays]
        files = submissions(split, Path(scratch))
        for count in (40, 400):
            with zipfile.ZipFile(path := Path(scratch, f"{count}.zip"), "w") as export:
                for file in files[:count]:
                    export.write(file, file.name)
            print(f"{count} essays: {run('review', path, '-o', path.with_suffix('')):.1f} s")
