"""Tables as they come, several inputs, `verify` on a corpus, and odd ODT and RTF files."""

import csv
import gzip
import io
import json
import random
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import ONE, TWO, paragraph, predict, run, solutions, summary, table

from scd_ray.batch import items
from scd_ray.documents.rows import Columns
from scd_ray.errors import UsageError
from scd_ray.storage import folder_at

TEXTS = ["\n\n".join(ONE) + ' "Caf\u00e9", they said; so.', "\n\n".join(TWO)]
FRAME = pd.DataFrame({"id": [7, 8], "text": TEXTS, "mark": [1.5, 2.0]})
LINES = FRAME.to_json(orient="records", lines=True).encode()


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def sheet(delimiter, above=""):
    """Return the table as a spreadsheet saves it, with any lines that stand above its header."""
    file = io.StringIO(above)
    file.seek(len(above))
    csv.writer(file, delimiter=delimiter).writerows(
        [["ID", " Text", "Mark"], *FRAME.values, [""] * 3]
    )
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("t.parquet", FRAME.to_parquet()),
        ("t.jsonl.gz", gzip.compress(LINES[:50]) + gzip.compress(LINES[50:])),
        ("t.JSONL.zst", zstd(LINES)),
        ("t.json", LINES),
        ("t.json", FRAME.to_json(orient="records", indent=2).encode("utf-8-sig")),
        ("t.csv", sheet(",").encode("utf-8-sig")),
        ("t.csv", sheet(";", "sep=;\r\nEssays, 2026;;\r\n\r\n").encode("cp1252")),
        ("t.csv.gz", gzip.compress(sheet(",").encode())),
        ("t.tsv", sheet("\t").encode("utf-16")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_table_gives_the_same_results_which_join_back(general, tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    predict(tmp_path / name, tmp_path / "out", columns=Columns(kept=("mark",)))
    joined = FRAME.merge(table(tmp_path / "out"), on=["id", "mark"])
    expected = [analysis.multi_author_probability for analysis in general.analyze_many(TEXTS)]
    assert list(joined.multi_author_probability) == expected


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("t.jsonl.gz", gzip.compress(LINES)[:-30]),
        ("t.jsonl.zst", zstd(LINES)[:-30]),
        ("t.json", FRAME.to_json(orient="records").encode()[:-30]),
        ("t.csv", sheet(",").encode()[:-60]),
        ("t.json", b'[{"text": "One."}, {"text": NaN}]'),
        ("t.tsv", b'id\ttext\n1\t"Open\n2\tTwo\n3\tA 5" nail\n4\tFour\n'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_cut_off_table_is_noticed(tmp_path, name, data):
    folder_at(tmp_path).write(f"in/{name}", data)
    assert predict(tmp_path / "in", tmp_path / "out").unreadable == 1
    assert "cut off" in table(tmp_path / "out").error[name]


@pytest.mark.parametrize("ending", ["parquet", "jsonl"])
@pytest.mark.slow
def test_nested_fields_rows_without_ids_and_partition_keys(tmp_path, ending):
    rows = [{"post": {"body": text, "by": "sam"}} for text in TEXTS]
    frame = pd.DataFrame(rows)
    data = frame.to_parquet() if ending == "parquet" else "\n".join(map(json.dumps, rows)).encode()
    folder_at(tmp_path).write(f"in/year=2026/t.{ending}", data)
    options = ("--text-column", "post.body", "--keep-columns", "year,post.by")
    run("predict", "-i", tmp_path / "in", "-o", tmp_path / "out", *options)
    found = table(tmp_path / "out")[["file", "row", "year", "post.by", "status"]].values.tolist()
    assert found == [[f"year=2026/t.{ending}", row, 2026, "sam", "scored"] for row in (0, 1)]


def test_ids_may_repeat_across_tables_and_differ_in_kind(tmp_path):
    folder = folder_at(tmp_path / "in")
    for name, data in {
        "a.jsonl": LINES,
        "b.jsonl": LINES,
        "marks.csv": b"name,mark\nsam,1",
        "c.txt": TEXTS[0].encode(),
    }.items():
        folder.write(name, data)
    result = predict(tmp_path / "in", tmp_path / "out")
    assert (result.scored, result.failed, result.files_not_read) == (5, 0, {".csv": 1})
    assert len(solutions(tmp_path / "out")) == 5
    assert pq.read_table(tmp_path / "out/results.parquet")["id"].type == pa.int64()
    folder.write("d.jsonl", json.dumps({"id": "x", "text": TEXTS[0]}).encode())
    predict(tmp_path / "in", tmp_path / "out")
    assert sorted(table(tmp_path / "out").id.dropna()) == ["7", "7", "8", "8", "x"]


@pytest.mark.slow
def test_globs_and_several_inputs(tmp_path):
    for name in ("2025/essays/a.txt", "2026/essays/a.txt", "2026/essays/deep/b.txt", "2026/c.md"):
        folder_at(tmp_path).write(name, TEXTS[0].encode())
    inputs = ("-i", tmp_path / "2025/essays", "-i", tmp_path / "2026/essays")
    run("predict", *inputs, "-o", tmp_path / "both")
    everything = ["2025/essays/a.txt", "2026/essays/a.txt", "2026/essays/deep/b.txt"]
    assert list(table(tmp_path / "both").index) == everything
    globs = {"20*/**/*.txt": everything, "*6/*.md": ["2026/c.md"]}
    for number, (glob, names) in enumerate(globs.items()):
        predict(tmp_path / glob, tmp_path / f"out{number}")
        assert list(table(tmp_path / f"out{number}").index) == names


def test_only_a_changed_table_is_opened(tmp_path, monkeypatch):
    for number in range(5):
        folder_at(tmp_path).write(f"in/{number}.jsonl", LINES)
    predict(tmp_path / "in", tmp_path / "out")
    opened, rows_of = [], items.rows_of
    monkeypatch.setattr(items, "rows_of", lambda *args: opened.append(args[1]) or rows_of(*args))
    assert (predict(tmp_path / "in", tmp_path / "out").processed, opened) == (0, [])
    (tmp_path / "in/3.jsonl").write_bytes(LINES.replace(b"bees", b"cats"))
    assert (predict(tmp_path / "in", tmp_path / "out").processed, opened) == (1, ["3.jsonl"])


def test_a_table_that_is_rewritten_during_a_run_is_read_again(tmp_path, monkeypatch):
    (path := tmp_path / "t.jsonl").write_bytes(LINES)
    rows_of, rewrites = items.rows_of, [LINES.replace(b'"id":8', b'"id":99')]

    def rewriting(*arguments):
        yield from rows_of(*arguments)
        if rewrites:
            path.write_bytes(rewrites.pop())

    monkeypatch.setattr(items, "rows_of", rewriting)
    assert not predict(path, tmp_path / "out").needs_attention(None)
    assert sorted(solutions(tmp_path / "out")) == ["solution-7.json", "solution-99.json"]


@pytest.mark.slow
def test_oversized_rows_are_refused_without_being_held(tmp_path):
    (source := tmp_path / "in").mkdir()
    texts = pa.DictionaryArray.from_arrays([0] * 300 + [1], ["a" * 70_000_000, TEXTS[0]])
    pq.write_table(
        pa.table({"text": texts}), source / "t.parquet", compression="zstd", store_schema=False
    )
    with gzip.open(source / "u.jsonl.gz", "wb", 1) as file:
        file.writelines([b'{"text": "', *[b"a" * 10_000_000] * 30, b'"}\n', LINES])
    code = (
        "import sys; from scd_ray.documents.tables import *; from scd_ray.storage import *\n"
        "for name in ('t.parquet', 'u.jsonl.gz'):\n"
        "    rows = rows_of(folder_at(sys.argv[1]), name, Columns())\n"
        "    print(sum('too large' in str(row.error) for row in rows))\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    *refused, kilobytes = map(
        int, subprocess.check_output([sys.executable, "-c", code, source]).split()
    )
    assert refused == [300, 1]
    assert kilobytes < 600_000


def essay(writer, seed):
    rng = random.Random(f"{writer} {seed}")
    return "\n\n".join(paragraph(writer, rng) for _ in range(8))


@pytest.mark.ray
def test_verify_by_folders_or_columns_in_one_process_or_on_ray(tmp_path):
    folder = folder_at(tmp_path)
    earlier = [(f"w{writer}", essay(writer, seed)) for writer in range(12) for seed in (1, 2)]
    handed_in = {
        "w0": essay(0, 3),
        "W1": essay(99, 3),
        "w2": essay(2, 1),
        "new": essay(3, 3),
        "w4": "",
    }
    for number, (writer, text) in enumerate(earlier):
        folder.write(f"earlier/{writer}/{number}.txt", text.encode())
    for writer, text in handed_in.items():
        folder.write(f"now/{writer}/essay.txt", text.encode())
    for name, rows in (("earlier", earlier), ("now", list(handed_in.items()))):
        pd.DataFrame(rows, columns=["by", "text"]).to_parquet(tmp_path / f"{name}.parquet")

    command = ("verify", "-i", tmp_path / "now", "-r", tmp_path / "earlier", "-o", tmp_path / "a")
    run(*command, status=1)
    tables = ("-i", tmp_path / "now.parquet", "-r", tmp_path / "earlier.parquet")
    run("verify", *tables, "-o", tmp_path / "b", "--author-column", "by", "--workers", 1, status=1)
    by_folder, by_column = (table(tmp_path / out).set_index("author").sort_index() for out in "ab")
    verdicts = {
        "W1": "differs",
        "new": "inconclusive",
        "w0": "consistent",
        "w2": "consistent",
        "w4": "",
    }
    assert by_folder.verdict.fillna("").to_dict() == verdicts
    assert by_folder.other_author_probability.equals(by_column.other_author_probability)
    assert by_folder.reason["w2"] == "w2/4.txt holds the same text, and was not counted"
    assert set(by_folder.baseline.dropna()) == {"corpus"}

    folder.write("earlier/new/1.txt", essay(3, 4).encode())
    run(*command)
    assert (summary(tmp_path / "a")["inconclusive"], summary(tmp_path / "a")["flagged"]) == (0, 1)
    assert "results of verify" in run("predict", *command[1:3], *command[5:], status=2).stderr


@pytest.mark.slow
def test_writers_are_named_within_each_of_several_inputs(tmp_path):
    for name, seed in (("now/w1/e.txt", 0), ("first/w1/a.txt", 1), ("second/w1/b.txt", 2)):
        folder_at(tmp_path).write(name, essay(1, seed).encode())
    references = ("-r", tmp_path / "first", "-r", tmp_path / "second")
    run("verify", "-i", tmp_path / "now", *references, "-o", tmp_path / "out")
    assert table(tmp_path / "out")[["author", "references_used"]].values.tolist() == [["w1", 2]]


@pytest.mark.parametrize("left", [("t.csv", b"id,text\n"), ("marks.csv", b"id,mark\n7,1\n")])
def test_an_input_without_documents_removes_no_results(tmp_path, left):
    folder = folder_at(tmp_path / "in")
    folder.write("t.csv", sheet(",").encode())
    predict(tmp_path / "in", tmp_path / "out")
    folder.delete("t.csv")
    folder.write(*left)
    with pytest.raises(UsageError, match="holds no documents"):
        predict(tmp_path / "in", tmp_path / "out")
    assert len(table(tmp_path / "out")) == len(solutions(tmp_path / "out")) == 2


def test_ids_that_would_be_one_number_stay_text(tmp_path):
    FRAME.assign(id=["1.1", "1.10"]).to_csv(tmp_path / "t.csv", index=False)
    predict(tmp_path / "t.csv", tmp_path / "out")
    assert sorted(table(tmp_path / "out").id) == ["1.1", "1.10"]


def test_a_row_that_says_text_is_no_header(tmp_path):
    (tmp_path / "t.csv").write_text("id,type,body\n1,text,One.\n2,link,Two.\n")
    with pytest.raises(UsageError, match="no column 'text'"):
        predict(tmp_path / "t.csv", tmp_path / "out")


@pytest.mark.slow
def test_a_missing_document_costs_only_its_own_report(tmp_path):
    for name, text in zip(("one.txt", "two.txt"), TEXTS, strict=True):
        folder_at(tmp_path).write(f"in/{name}", text.encode())
    predict(tmp_path / "in", tmp_path / "out")
    (tmp_path / "in/two.txt").unlink()
    run("overview", tmp_path / "out")
    assert len(list((tmp_path / "out/reports").iterdir())) == 1
    assert "1 of their documents changed" in (tmp_path / "out/overview.html").read_text()
