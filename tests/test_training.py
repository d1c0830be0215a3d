import json
import random

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support import EXAMPLES, ONE, TWO, paragraph, run, solutions, wait_for, write_problems

import scd_ray
from scd_ray.errors import UsageError
from scd_ray.models.folder import read_model
from scd_ray.pan.evaluation import evaluate
from scd_ray.pan.problems import Problem, training_problems
from scd_ray.storage import folder_at
from scd_ray.training.allpairs.composing import Composer
from scd_ray.training.general.sources import Source, paragraphs_of, texts_of
from scd_ray.training.recipe import built_in_recipes, chosen_recipe, read_recipe
from scd_ray.training.search import choices_of


def texts_by(authors, each=2):
    rng = random.Random(0)
    return [
        (f"a{author}", [paragraph(author, rng) for _ in range(rng.randint(4, 9))])
        for author in range(authors)
        for _ in range(each)
    ]


@pytest.mark.slow
def test_the_main_model_learns_and_a_seed_repeats_it(problems, tmp_path):
    for name in ("a", "b"):
        run(
            "train",
            "pan21",
            "-i",
            problems,
            "-o",
            tmp_path / name,
            "--seed",
            3,
            "--set",
            "epochs=8",
            "--set",
            "batch_size=8",
        )
    assert (
        read_model(tmp_path / "a").files["weights.npz"]
        == read_model(tmp_path / "b").files["weights.npz"]
    )
    unseen = write_problems(tmp_path / "unseen", 100, seed=1)
    run("predict", "-i", unseen, "-o", tmp_path / "out", "--model", tmp_path / "a")
    assert evaluate(folder_at(tmp_path / "out"), folder_at(unseen)).official["task2_score"] > 0.8
    assert "--force" in run("train", "pan21", "-i", problems, "-o", tmp_path / "a", status=2).stderr


@pytest.mark.parametrize("recipe", ["deibel", "nath-gru"])
@pytest.mark.slow
def test_a_papers_model_goes_through_every_command(problems, tmp_path, recipe):
    words = sorted(
        {word for _, text in texts_by(40) for word in " ".join(text).split() if word.isalpha()}
    )
    vectors = np.random.default_rng(0).normal(size=(len(words), 8))
    (tmp_path / "v.txt").write_text(
        "".join(f"{w} {' '.join(map(str, v))}\n" for w, v in zip(words, vectors, strict=True))
    )
    run(
        "train",
        recipe,
        "-i",
        problems,
        "-o",
        tmp_path / "m",
        "--set",
        "epochs=1",
        "--vectors",
        tmp_path / "v.txt",
    )
    run("predict", "-i", problems, "-o", tmp_path / "out", "--model", tmp_path / "m")
    assert len(solutions(tmp_path / "out")) == 120
    assert not evaluate(folder_at(tmp_path / "out"), folder_at(problems)).faults
    shown = run(
        "explain",
        EXAMPLES / "two-authors.txt",
        "--model",
        tmp_path / "m",
        "--html",
        tmp_path / "r.html",
    )
    assert "made for a benchmark" in shown.stdout
    if recipe == "deibel":
        (tmp_path / "v.txt").write_text("the 1 2 3 4 5 6 7 8\n")
        with pytest.raises(UsageError, match="not the vector file"):
            scd_ray.load(tmp_path / "m").analyze((EXAMPLES / "two-authors.txt").read_text())


@pytest.mark.slow
def test_general_from_sources_never_reads_held_out_authors(tmp_path):
    lines = [{"author": author, "paragraphs": text} for author, text in texts_by(30)]
    lines.append({"author": "held", "split": "validation", "paragraphs": ["Not to be read."]})
    folder_at(tmp_path).write("in/blogs.jsonl", "\n".join(map(json.dumps, lines)).encode())
    run(
        "train",
        "general",
        "-i",
        tmp_path / "in",
        "-o",
        tmp_path / "m",
        "--set",
        "epochs=3",
        "--set",
        "problems_per_epoch=800",
    )
    manifest = read_model(tmp_path / "m").manifest
    assert manifest.training_data["texts"] == {"blogs": 60}
    assert manifest.scores["near guests AUC"] > 0.9
    assert scd_ray.load(tmp_path / "m").analyze(texts_by(1)[0][1]).reason is None


def test_length_does_not_give_a_composed_problem_away(general):
    sources = [Source("", author, text) for author, text in texts_by(40)]
    features = general.extractor.extract(paragraphs_of(sources))
    writers = np.array([source.author for source in sources for _ in source.paragraphs])
    examples = Composer(texts_of(sources), features).draw(
        4000, 14, np.random.default_rng(0), 0.5, 0.3
    )
    assert roc_auc_score(
        [e.is_multi_author for e in examples], [len(e.rows) for e in examples]
    ) == pytest.approx(0.5, abs=0.03)
    for rows, authors, _ in examples:
        assert np.array_equal(authors[:, None] == authors, writers[rows][:, None] == writers[rows])


@pytest.mark.ray
def test_adapt_trains_on_a_large_corpus_by_its_authors_and_still_finds_an_insertion(tmp_path):
    # Writers who share all their words but two, so that there is something to learn.
    rng, words = random.Random(0), " ".join(ONE).lower().split()

    def text(author):
        own = random.Random(author).sample(words, 2) * 12
        return [" ".join(rng.choices(words + own, k=60)) for _ in range(5)]

    rows = [{"author": author, "text": text(author)} for author in range(300) for _ in range(2)]
    pd.DataFrame(rows).to_parquet(tmp_path / "t.parquet")
    result = run("adapt", "-i", tmp_path / "t.parquet", "-o", tmp_path / "m", "--workers", 2)
    assert "Trained on 600 documents" in result.stdout
    model = scd_ray.load(tmp_path / "m")
    assert model.manifest.training_data["held_aside"] == 2 * 99
    assert model.manifest.scores["AUC"] > model.manifest.scores["AUC before"]
    # Cohesion now knows only that jumble of words, but style must still show where a guest begins.
    analysis = model.analyze(TWO)
    assert ("style" in analysis.evidence, analysis.changes[:2]) == (True, [0, 1])


@pytest.mark.slow
def test_adapt_moves_the_threshold_from_one_class_and_learns_its_template(general, tmp_path):
    template = f"{TWO[1]} So says {{}}."
    for author, text in texts_by(30, each=1):
        folder_at(tmp_path).write(
            f"in/{author}.txt", "\n\n".join([template.format(author), *text]).encode()
        )
    assert "too small" in run("adapt", "-i", EXAMPLES, "-o", tmp_path / "m", status=2).stderr
    assert "Moved the threshold" in run("adapt", "-i", tmp_path / "in", "-o", tmp_path / "m").stdout
    model, text = scd_ray.load(tmp_path / "m"), [template.format("Sam"), *ONE]
    assert model.calibration != general.calibration
    assert [m.analyze(text).paragraph_roles[0] for m in (general, model)] == [
        "prose",
        "boilerplate",
    ]
    assert model.verify(ONE, [TWO]).baseline == "adapted"


@pytest.mark.ray
def test_a_killed_search_resumes_without_repeating_a_trial(problems, started, tmp_path):
    (tmp_path / "r.toml").write_text(
        'based_on = "pan21"\n[settings]\nepochs = 2\nblocks = 1\n[search]\nwidth = [8, 12, 16]\n'
        "projection = [4, 8]"
    )
    command = ("tune", tmp_path / "r.toml", "-i", problems, "-o", tmp_path / "m", "--workers", 2)
    process = started(*command)
    wait_for(lambda: len(list(tmp_path.glob("m/trials/*.json"))) > 2 or process.poll() is not None)
    process.kill()
    done = {path: path.read_text() for path in tmp_path.glob("m/trials/*.json")}
    assert 2 < len(done) < 7
    run(*command)
    assert done == {path: path.read_text() for path in done}
    table, manifest = (
        pd.read_parquet(tmp_path / "m/trials.parquet"),
        read_model(tmp_path / "m").manifest,
    )
    assert list(table.status) == ["finished"] * 6
    assert manifest.settings["width"] == table.width[0]
    assert np.mean(list(manifest.scores.values())) == pytest.approx(table.score.max())
    assert "other settings" in run(*command, "--seed", 1, status=2).stderr


@pytest.mark.ray
def test_a_search_fails_if_every_trial_does(problems, tmp_path):
    (tmp_path / "r.toml").write_text(
        'based_on = "deibel-features"\n[search]\nembeddings = [false]\nunits = '
        "[100_000_000_000_000]"
    )
    (tmp_path / "v.txt").write_text("the 1 2\n")
    result = run(
        "tune",
        tmp_path / "r.toml",
        "-i",
        problems,
        "-o",
        tmp_path / "m",
        "--vectors",
        tmp_path / "v.txt",
        status=3,
    )
    assert "every trial failed" in result.stderr


def test_recipes():
    assert all(choices_of(read_recipe(name), 3) for name in built_in_recipes())
    assert len(choices_of(read_recipe("deibel"), None)) == 12_288
    assert choices_of(read_recipe("deibel"), 9)[:4] == choices_of(read_recipe("deibel"), 4)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("epoch=3", "no setting 'epoch'"),
        ("false_alarm_rate=0.01", "pan21 has no setting 'false_alarm_rate'"),
        ("epochs=many", "must be like"),
        ("epochs=0", "above 0"),
        ("window=99", "8 to 63"),
    ],
)
def test_a_wrong_setting(setting, message):
    with pytest.raises(UsageError, match=message):
        chosen_recipe("pan21", [setting], None, None)


def test_authors_from_a_truth_with_only_changes():
    two, unknown = (
        Problem("", [], {"authors": count, "changes": [1, 0, 1, 1]}) for count in (2, 3)
    )
    assert (two.authors, two.knows_authors) == ([0, 1, 1, 0, 1], True)
    assert (unknown.authors, unknown.knows_authors) == ([0, 1, 1, 2, 3], False)


def test_a_problem_that_does_not_fit_its_truth_is_named(tmp_path):
    write_problems(tmp_path, 2)
    (tmp_path / "problem-2.txt").write_text("One.\nTwo.")
    usable, left_out = training_problems(folder_at(tmp_path))
    assert (len(usable), left_out) == (1, ["problem-2.txt: 2 paragraphs do not fit the truth"])
