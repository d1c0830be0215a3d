"""`predict` in the calling process: what it writes, keeps and refuses."""

import json
import os
import shutil
from pathlib import PurePosixPath

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES, run, solutions, summary

from scd_ray.batch import predict as batch
from scd_ray.batch.names import solution_names
from scd_ray.batch.output import Output
from scd_ray.documents.corpus import Corpus, Item
from scd_ray.documents.document import Breaks
from scd_ray.documents.tables import Columns
from scd_ray.errors import UsageError
from scd_ray.models.folder import read_model
from scd_ray.storage import folder_at

ONE, TWO = ((EXAMPLES / name).read_text() for name in ("one-author.txt", "two-authors.txt"))


def predict(source, output, model="general", **options):
    corpus = Corpus.at(source, Columns(), Breaks.AUTO)
    return batch.predict(corpus, folder_at(output), read_model(model), batch.Options(**options))[0]


def table(output):
    return pd.read_parquet(output / "results.parquet").set_index("document")


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/one.txt").write_text(ONE)
    (tmp_path / "in/deep/two.txt").write_text(TWO)
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_the_examples_through_the_command(out, general):
    result = run("predict", "-i", EXAMPLES, "-o", out)
    assert "5 documents: 5 scored, 0 failed, 2 flagged, 1 inconclusive." in result.stdout
    assert "\x1b" not in result.stdout + result.stderr
    analysis = general.analyze(TWO)
    assert json.loads((out / "solution-two-authors.json").read_text()) == analysis.solution()
    assert list(table(out).change_probabilities["two-authors.txt"]) == analysis.change_probabilities
    assert {"solution-problem-1.json", "solution-with-citations.md.json"} < solutions(out).keys()


def test_bad_documents_fail_alone_and_only_once(source, out):
    bad = {
        "empty.txt": b"",
        "binary.txt": bytes(range(256)),
        "old.doc": b"x",
        "\x1b[2J.pdf": b"%PDF-",
    }
    for name, data in {**bad, ".DS_Store": b"x", "~$draft.docx": b"x", "photo.jpg": b"x"}.items():
        (source / name).write_bytes(data)
    (source / "gone.txt").symlink_to("nowhere")
    (source / os.fsdecode(b"caf\xe9.txt")).write_text(ONE)
    result = run("predict", "-i", source, "-o", out, status=1)
    assert "\x1b" not in result.stdout
    errors = table(out).error
    for name, cause in zip(
        [*bad, "gone.txt"], ["empty", "binary", "old Word", "cut off", "broken link"], strict=True
    ):
        assert cause in errors[name]
    assert (summary(out)["scored"], summary(out)["files_not_read"]) == (3, {".jpg": 1})

    run("predict", "-i", source, "-o", out)
    assert (summary(out)["failed"], summary(out)["processed"]) == (
        5,
        1,
    )  # the link may have been mended
    assert predict(source, out, retry_failed=True).processed == 5
    (source / "empty.txt").write_text(" ")
    assert predict(source, out).new_failures == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-i", "nowhere"], "missing or empty"),
        (["-i", EXAMPLES, "--model", "nothing"], "no model at"),
    ],
)
def test_a_wrong_call_gets_one_line_and_writes_nothing(out, arguments, message):
    assert (
        message
        in run("predict", "-o", out, "--workers", 2, *arguments, status=2).stderr.splitlines()[-1]
    )
    assert not out.exists()


def test_a_missing_bucket(s3, out):
    assert "no bucket 'absent'" in run("predict", "-i", "s3://absent/x", "-o", out, status=2).stderr
    assert (
        "no bucket 'absent'"
        in run("predict", "-i", EXAMPLES, "-o", "s3://absent/x", status=2).stderr
    )


def test_only_what_is_new_is_scored(source, out):
    assert [predict(source, out).processed for _ in range(2)] == [2, 0]
    (source / "new.txt").write_text(ONE)
    (source / "one.txt").write_text(TWO)
    assert predict(source, out).processed == 2
    (out / "solution-new.json").unlink()
    assert predict(source, out).processed == 1
    assert predict(source, out, "pan21").processed == 3
    (source / "new.txt").unlink()
    (source / "one.txt").write_text("")
    assert predict(source, out, "pan21").removed == 1
    assert table(out).status.to_dict() == {"deep/two.txt": "scored", "one.txt": "failed"}
    assert list(solutions(out)) == ["deep/solution-two.json"]


def test_a_run_that_broke_off_with_another_model_leaves_no_wrong_solution(
    problems, out, monkeypatch
):
    predict(problems, out)
    clean = solutions(out)
    with monkeypatch.context() as patch:
        patch.setattr(Output, "add_to_journal", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            predict(problems, out, "pan21")
    assert solutions(out) != clean
    run("predict", "-i", problems, "-o", out)
    assert solutions(out) == clean


def test_an_empty_or_different_input_wipes_nothing(source, out, tmp_path):
    predict(source, out)
    before = solutions(out)
    moved = source.rename(tmp_path / "moved")
    source.mkdir()
    with pytest.raises(UsageError, match="missing or empty"):
        predict(source, out)
    with pytest.raises(UsageError, match="holds the results of"):
        predict(moved, out)
    assert solutions(out) == before
    assert predict(moved, out, input_moved=True).unchanged == 2


def test_an_output_is_never_input(source):
    predict(source, source / "out")
    (source / "out/overview.html").write_text(ONE)
    assert (
        predict(source, source / "out").documents
        == predict(source, source / "other").documents
        == 2
    )
    with pytest.raises(UsageError, match="must not be the input"):
        predict(source, source)


def test_other_peoples_files_are_left_alone(source, out):
    out.mkdir()
    for name in ("solution-one.json", "solution-else.json", "results.parquet"):
        (out / name).write_text("mine")
    with pytest.raises(UsageError, match="not written by scd-ray"):
        predict(source, out)
    (out / "results.parquet").unlink()
    assert [predict(source, out).failed for _ in range(2)] == [1, 1]
    assert "did not write" in table(out).error["one.txt"]
    assert (
        (out / "solution-one.json").read_text()
        == (out / "solution-else.json").read_text()
        == "mine"
    )
    (out / "solution-one.json").unlink()
    assert predict(source, out).failed == 0


@pytest.mark.parametrize("ending", ["parquet", "jsonl"])
def test_tables(tmp_path, out, ending):
    path = tmp_path / f"corpus.{ending}"

    def save(rows):
        frame = pd.DataFrame(rows, columns=["id", "text"])
        frame.to_parquet(path) if ending == "parquet" else frame.to_json(
            path, orient="records", lines=True
        )

    save([("a", ONE), ("../../A", TWO), ("a", TWO), (None, ONE), ("none", None)])
    predict(path, out)
    assert table(out).error.fillna("").to_dict() == {
        "a": "",
        "../../A": "",
        f"a (corpus.{ending}, row 3)": "another document has the same id",
        f"(corpus.{ending}, row 4)": "the id is missing",
        "none": "the text is missing",
    }
    assert sorted(solutions(out)) == ["solution-..%2F..%2FA.json", "solution-a.json"]
    save([("b", ONE), ("../../A", TWO), ("a", TWO)])
    assert (predict(path, out).processed, table(out).verdict["a"]) == (2, "style-change")
    assert (predict(path, out, solutions=False).scored, solutions(out)) == (3, {})


def test_a_bad_line_or_table_fails_alone(source, out):
    (source / "a.jsonl").write_text(
        f'\ufeff{json.dumps({"id": 7, "text": ONE.split(chr(10) * 2)})}\r\n\r\n{{"id": 8, "te'
    )
    (source / "b.parquet").write_bytes(b"PAR1 cut")
    predict(source, out)
    assert table(out).status.to_dict() == {
        "deep/two.txt": "scored",
        "one.txt": "scored",
        "7": "scored",
        "(a.jsonl, row 2)": "failed",
        "b.parquet": "failed",
    }
    with pytest.raises(UsageError, match="--text-column"):
        Corpus.at(source / "a.jsonl", Columns(text="body"), Breaks.AUTO).survey()


@given(
    st.lists(
        st.tuples(
            st.lists(
                st.sampled_from(["a", "A", "/", "..", ".txt", "%2F", "\0", "é" * 150]), min_size=1
            ).map("".join),
            st.booleans(),
        ),
        unique_by=lambda x: x[0],
    )
)
def test_solution_names_are_distinct_and_inside_the_output(documents):
    names = solution_names(
        [Item(name, "", name, 0, 0 if is_row else None) for name, is_row in documents]
    )
    assert len(set(map(str.casefold, names))) == len(names)
    for path in map(PurePosixPath, names):
        assert not path.is_absolute()
        assert all(
            part != ".." and "\0" not in part and len(part.encode()) < 256 for part in path.parts
        )


def test_levels_are_laid_out_as_pan_does_and_each_gets_its_model(problems, tmp_path, out):
    shipped = EXAMPLES.parent / "scd_ray/models/shipped"
    for level, model in (("easy", "pan21"), ("hard", "general")):
        shutil.copytree(shipped / model, tmp_path / "models" / level)
        for split in ("train", "validation"):
            shutil.copytree(problems, tmp_path / "pan" / level / split)
        predict(problems, tmp_path / model, model)
    run("predict", "-i", tmp_path / "pan", "-o", out, "--model", tmp_path / "models")
    assert (solutions(out / "easy"), solutions(out / "hard")) == (
        solutions(tmp_path / "pan21"),
        solutions(tmp_path / "general"),
    )
    assert "task3_f1_score" in run("evaluate", "-p", out, "-t", tmp_path / "pan").stdout


def test_a_table_that_cannot_be_read_today_loses_nothing(source, out):
    pd.DataFrame({"id": ["a", "b"], "text": [ONE, TWO]}).to_parquet(source / "t.parquet")
    predict(source, out)
    before, whole = solutions(out), (source / "t.parquet").read_bytes()
    (source / "t.parquet").write_bytes(whole[:-50])
    (source / "loop").symlink_to("loop")
    assert [predict(source, out).new_failures for _ in range(2)] == [1, 0]
    assert solutions(out) == before
    (source / "t.parquet").write_bytes(whole)
    assert (predict(source, out).processed, len(table(out))) == (0, 4)


def test_a_folder_of_documents_stays_in_its_corpus_after_serving_as_an_output(source, out):
    with pytest.raises(UsageError, match="holds documents"):
        predict(source, source / "deep")
    predict(source / "deep/two.txt", source / "deep")
    assert (predict(source, out).documents, summary(out)["files_not_read"]) == (2, {})


@pytest.mark.parametrize("address", ["", "gs://bucket/out"])
def test_an_address_that_is_no_path(address):
    with pytest.raises(UsageError, match="neither a path"):
        folder_at(address)
