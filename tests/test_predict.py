"""Test what `predict` writes, keeps and refuses, in the calling process."""

import json
import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from support import EXAMPLES, predict, run, solutions, summary, table

from scd_ray.batch import run as batch
from scd_ray.batch import sharding
from scd_ray.batch.journal import Journal
from scd_ray.documents.rows import Columns
from scd_ray.errors import UsageError
from scd_ray.storage import folder_at

ONE, TWO = ((EXAMPLES / name).read_text() for name in ("one-author.txt", "two-authors.txt"))


class CrashError(Exception):
    """This stands for a kill in the middle of a run."""


def crash(*_):
    raise CrashError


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


@pytest.mark.slow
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
    assert summary(out)["failed"] == 5
    assert summary(out)["processed"] == 1  # the link may have been mended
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
    result = run("predict", "-o", out, "--workers", 2, *arguments, status=2)
    assert message in result.stderr.splitlines()[-1]
    assert not out.exists()


def test_a_missing_bucket(s3, out):
    for source, output in (("s3://absent/x", out), (EXAMPLES, "s3://absent/x")):
        assert "no bucket 'absent'" in run("predict", "-i", source, "-o", output, status=2).stderr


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


@pytest.mark.ray
def test_a_run_that_broke_off_with_another_model_leaves_no_wrong_solution(
    problems, out, monkeypatch
):
    predict(problems, out)
    clean = solutions(out)
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "record", crash)
        with pytest.raises(CrashError):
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
    assert predict(source, source / "out").documents == 2
    assert predict(source, source / "other").documents == 2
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
    assert (out / "solution-one.json").read_text() == "mine"
    assert (out / "solution-else.json").read_text() == "mine"
    (out / "solution-one.json").unlink()
    assert predict(source, out).failed == 0


@pytest.mark.parametrize("ending", ["parquet", "jsonl"])
def test_tables(tmp_path, out, ending):
    path = tmp_path / f"corpus.{ending}"

    def save(rows):
        frame = pd.DataFrame(rows, columns=["id", "text"])
        if ending == "parquet":
            frame.to_parquet(path)
        else:
            frame.to_json(path, orient="records", lines=True)

    save([("a", ONE), ("../../A", TWO), ("a", TWO), (None, ONE), ("none", None)])
    predict(path, out)
    assert table(out).error.fillna("").to_dict() == {
        "a": "",
        "../../A": "",
        f"a (corpus.{ending}[2])": "another row of the table has the same id",
        f"corpus.{ending}[3]": "",
        "none": "the text is missing",
    }
    assert sorted(solutions(out)) == [
        "solution-..%2F..%2FA.json",
        "solution-a.json",
        f"solution-corpus.{ending}[3].json",
    ]
    save([("b", ONE), ("../../A", TWO), ("a", TWO)])
    assert (predict(path, out).processed, table(out).verdict["a"]) == (2, "style-change")
    assert (predict(path, out, solutions=False).scored, solutions(out)) == (3, {})


def test_ids_with_more_digits_than_a_float_holds_stay_text(tmp_path, out):
    ids = ["20240101.123456788", "20240101.123456789"]
    pd.DataFrame({"id": ids, "text": [ONE, TWO]}).to_csv(tmp_path / "t.csv", index=False)
    predict(tmp_path / "t.csv", out)
    assert sorted(table(out).id) == ids


def test_a_bad_line_or_table_fails_alone(source, out):
    good_line = json.dumps({"id": 7, "text": ONE.split("\n\n")})
    cut_line = '{"id": 8, "te'
    (source / "a.jsonl").write_text(f"\ufeff{good_line}\r\n\r\n{cut_line}\n")
    (source / "b.parquet").write_bytes(b"PAR1 cut")
    predict(source, out)
    assert table(out).status.to_dict() == {
        "deep/two.txt": "scored",
        "one.txt": "scored",
        "7": "scored",
        "a.jsonl[1]": "failed",
        "b.parquet": "failed",
    }
    with pytest.raises(UsageError, match="--text-column"):
        predict(source / "a.jsonl", out / "other", columns=Columns(text="body"))


@pytest.mark.slow
def test_levels_are_laid_out_as_pan_does_and_each_gets_its_model(problems, tmp_path, out):
    shipped = EXAMPLES.parent / "scd_ray/models/shipped"
    for level, model in (("easy", "pan21"), ("hard", "general")):
        shutil.copytree(shipped / model, tmp_path / "models" / level)
        for split in ("train", "validation"):
            shutil.copytree(problems, tmp_path / "pan" / level / split)
        predict(problems, tmp_path / model, model)
    run("predict", "-i", tmp_path / "pan", "-o", out, "--model", tmp_path / "models")
    assert solutions(out / "easy") == solutions(tmp_path / "pan21")
    assert solutions(out / "hard") == solutions(tmp_path / "general")
    assert "task3_f1_score" in run("evaluate", "-p", out, "-t", tmp_path / "pan").stdout


@pytest.mark.slow
def test_a_table_that_cannot_be_read_today_loses_nothing(source, out):
    pd.DataFrame({"id": ["a", "b"], "text": [ONE, TWO]}).to_parquet(source / "t.parquet")
    predict(source, out)
    before, whole = solutions(out), (source / "t.parquet").read_bytes()
    (source / "t.parquet").write_bytes(whole[:-50])
    (source / "loop").symlink_to("loop")
    for _ in range(2):
        assert "Failed: t.parquet" in run("predict", "-i", source, "-o", out, status=1).stdout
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


def contents(out):
    """Return an output's solutions, and the probability of each document that has a verdict."""
    return solutions(out), table(out).dropna(subset="verdict").multi_author_probability.to_dict()


@pytest.mark.parametrize(
    "left", ["an empty mount point", "a broken link", "a broken link to the file"]
)
def test_what_cannot_be_reached_today_keeps_its_results(source, out, tmp_path, left):
    (source / "deep/t.jsonl").write_text(json.dumps({"id": "a", "text": ONE}))
    predict(source, out)
    before = contents(out)
    path = source / ("deep/two.txt" if "file" in left else "deep")
    path.rename(tmp_path / "away")
    if "mount" in left:
        path.mkdir()
    else:
        path.symlink_to(tmp_path / "nowhere")
    assert [predict(source, out).needs_attention(1) for _ in range(2)] == [True, True]
    assert contents(out) == before
    assert table(out).unreadable.notna()["deep/two.txt"]
    if "mount" in left:
        path.rmdir()
    else:
        path.unlink()
    (tmp_path / "away").rename(path)
    assert (predict(source, out).processed, table(out).unreadable.count()) == (0, 0)
    shutil.rmtree(source / "deep")
    assert (predict(source, out).removed, list(solutions(out))) == (2, ["solution-one.json"])


@pytest.mark.parametrize("fault", ["cut off", "renamed and cut off", "emptied", "zipped"])
def test_a_damaged_table_loses_no_row(source, out, fault):
    whole = "".join(json.dumps({"id": name, "text": ONE}) + "\n" for name in "abc")
    (source / "t.jsonl").write_text(whole)
    predict(source, out)
    before = solutions(out)
    (source / "t.jsonl").unlink()
    name = {"renamed and cut off": "u.jsonl", "zipped": "t.zip"}.get(fault, "t.jsonl")
    (source / name).write_text("" if fault == "emptied" else whole[: len(whole) // 2])
    assert [predict(source, out).needs_attention(1) for _ in range(2)] == [True, True]
    assert before.items() <= solutions(out).items()
    scored = table(out).query("file == 't.jsonl' and status == 'scored'")
    assert set(scored.index) == {"a", "b", "c"}


def test_no_stale_answer_is_kept(source, out, monkeypatch):
    predict(source, out)
    path, status = source / "one.txt", (source / "one.txt").stat()
    path.write_text(ONE.replace("bees", "cats"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    (source / "deep/two.txt").touch()
    assert predict(source, out).processed == 1
    (out / "solution-one.json").write_text("")
    assert predict(source, out).processed == 1
    assert json.loads((out / "solution-one.json").read_text())
    assert predict(source, out, rescore=True).processed == 2
    monkeypatch.setattr(batch, "analysis_version", lambda: "an upgrade")
    assert predict(source, out).processed == 2


def test_the_analysis_version_follows_the_code(tmp_path):
    package = shutil.copytree(EXAMPLES.parent / "scd_ray", tmp_path / "scd_ray")
    command = [
        sys.executable,
        "-c",
        "import scd_ray.batch.versions as v; print(v.analysis_version())",
    ]
    before = subprocess.check_output(command, cwd=tmp_path)
    with (package / "documents/roles.py").open("a") as file:
        file.write("FEWEST = 1")
    assert subprocess.check_output(command, cwd=tmp_path) != before


def test_a_name_clash_fails_only_its_documents(source, out):
    out.mkdir()
    (out / "deep").write_text("mine")
    for _ in range(2):
        result = predict(source, out)
        assert (result.scored, result.failed) == (1, 1)


def test_a_kill_after_the_results_hides_no_failure(source, out, monkeypatch):
    (source / "empty.txt").touch()
    with monkeypatch.context() as patch:
        patch.setattr(batch, "_summarize", crash)
        with pytest.raises(CrashError):
            predict(source, out)
    assert [predict(source, out).new_failures for _ in range(2)] == [1, 0]
    assert len(list(out.glob("runs/*.json"))) == 2


@pytest.mark.slow
def test_max_failures_sets_the_share_that_raises_the_status(source, out):
    (source / "empty.txt").touch()
    for share, status in ((0.4, 0), (0.3, 1), (0.3, 1)):
        run("predict", "-i", source, "-o", out, "--max-failures", share, status=status)


def test_a_rewrite_keeps_a_files_permissions(source, out):
    predict(source, out)
    paths = [out / "summary.json", out / "solution-one.json", *out.glob("results.parquet/*")]
    for path in paths:
        path.chmod(0o600)
    predict(source, out, rescore=True)
    assert {path.stat().st_mode & 0o777 for path in paths} == {0o600}


@pytest.mark.slow
def test_a_growing_corpus_is_divided_further_and_nothing_is_scored_twice(
    problems, out, tmp_path, monkeypatch
):
    source = shutil.copytree(problems, tmp_path / "in")
    rows = (
        json.dumps({"id": path.stem, "text": path.read_text()})
        for path in problems.glob("problem-*")
    )
    (source / "t.jsonl").write_text("\n".join(rows))
    predict(source, out)
    before, parts = contents(out), len(list(out.glob("results.parquet/*")))
    monkeypatch.setattr(sharding, "_MOST_FILES_PER_SHARD", 10)
    monkeypatch.setattr(sharding, "_SMALLEST_SHARD", 1000)
    monkeypatch.setattr(sharding, "_LARGEST_TABLE_SHARD", 20_000)
    assert (predict(source, out).processed, contents(out)) == (0, before)
    assert len(list(out.glob("results.parquet/*"))) >= 4 * parts
    (source / "t.jsonl").unlink()
    assert (predict(source, out).removed, len(solutions(out))) == (120, 120)
