"""What release 0.2.0 stored still opens. It wrote everything in `stored/`, from made-up text."""

import json
import random
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import EXAMPLES, paragraph, run, solutions, summary, write_problems

import scd_ray
from scd_ray.errors import UsageError
from scd_ray.storage import folder_at
from scd_ray.training import search, trials
from scd_ray.training.recipe import chosen_recipe

STORED = Path(__file__).with_name("stored")
rng = random.Random(1)
SHORT = [paragraph(author, rng) for author in (500, 500, 500, 501, 501)]
LONG = [paragraph(author, rng) for author in [500] * 20 + [501] * 15]


@pytest.mark.parametrize("name", ["pan21", "general", "deibel", "nath"])
def test_a_model_of_format_2_answers_as_it_did(name):
    model = scd_ray.load(STORED / "model-2" / name)
    answers = json.loads((STORED / "model-2/answers.json").read_text())[name]
    for text, answer in zip((SHORT, LONG), answers, strict=True):
        analysis = model.analyze(text)
        for field, value in answer.items():
            expected = pytest.approx(value, abs=2e-4) if "probabilit" in field else value
            assert getattr(analysis, field) == expected


def write_inputs(recipe, folder):
    if recipe == "pan21":
        return write_problems(folder, 20)
    seeded = random.Random(0)
    texts = [
        {"author": f"a{author}", "paragraphs": [paragraph(author, seeded) for _ in range(6)]}
        for author in range(16)
        for _ in range(2)
    ]
    folder_at(folder).write("blogs.jsonl", "\n".join(map(json.dumps, texts)).encode())
    return folder


@pytest.mark.parametrize("name", ["pan21", "general"])
def test_a_search_of_format_2_goes_on_from_its_trials(name, tmp_path):
    inputs = [folder_at(write_inputs(name, tmp_path / "in"))]
    output, file = folder_at(STORED / "search-2" / name), str(STORED / f"search-2/{name}.toml")
    recipe = chosen_recipe(file, [], None, None)
    assert trials.is_resumable(recipe, inputs, output)
    assert len(trials.unfinished(search.choices_of(recipe, 3), output)) == 1
    with pytest.raises(UsageError, match="other settings"):
        trials.is_resumable(chosen_recipe(file, ["seed=7"], None, None), inputs, output)


@pytest.fixture
def old_output(tmp_path):
    """The output, and the corpus that it was made from."""
    source = tmp_path / "in"
    (source / "notes").mkdir(parents=True)
    shutil.copy(EXAMPLES / "one-author.txt", source)
    shutil.copy(EXAMPLES / "two-authors.txt", source / "notes")
    (source / "empty.txt").touch()
    rows = (json.dumps({"id": count, "text": SHORT[:count]}) + "\n" for count in (3, 5))
    (source / "rows.jsonl").write_text("".join(rows))
    return shutil.copytree(STORED / "output-1", tmp_path / "out"), source


def test_an_output_of_format_1_has_an_overview_as_it_is(old_output):
    assert "notes/two-authors.txt" in run("overview", old_output[0]).stdout


@pytest.mark.slow
def test_an_output_of_format_1_becomes_what_a_first_run_would_write(old_output, tmp_path):
    out, source = old_output
    (out / "results.parquet").chmod(0o600)
    run("predict", "-i", source, "-o", out, "--input-moved", "--max-failures", 0.5)
    run("predict", "-i", source, "-o", tmp_path / "fresh", status=1)
    assert solutions(out) == solutions(tmp_path / "fresh")
    assert (summary(out)["documents"], summary(out)["removed"]) == (5, 0)
    assert (out / "results.parquet").stat().st_mode & 0o777 == 0o700


@pytest.mark.slow
def test_migrating_keeps_the_rows_of_a_table_that_cannot_be_read(old_output):
    out, source = old_output
    before = pd.read_parquet(out / "results.parquet").set_index("document")
    (source / "rows.jsonl").write_text("{")
    run("predict", "-i", source, "-o", out, "--input-moved", status=1)
    after = pd.read_parquet(out / "results.parquet").set_index("document")
    for row in ("3", "5"):
        assert after.multi_author_probability[row] == before.multi_author_probability[row]
        assert (out / after.solution[row]).read_bytes() == (
            STORED / f"output-1/solution-{row}.json"
        ).read_bytes()
