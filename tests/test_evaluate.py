"""`evaluate` and PAN's measures, against scikit-learn and the official evaluator."""

import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support
from support import run

from scd_ray.pan.editions import EDITIONS
from scd_ray.pan.evaluation import evaluate
from scd_ray.pan.measures import confusion_matrices, diarisation_errors, macro_scores
from scd_ray.pan.problems import training_problems
from scd_ray.storage import folder_at


def answer(authors):
    """Return the truth or solution for paragraphs with these authors."""
    changes = [int(a != b) for a, b in pairwise(authors)]
    return {"multi-author": int(any(changes)), "changes": changes, "paragraph-authors": authors}


def write_json(folder, name, content):
    folder_at(folder).write(name, json.dumps(content).encode())


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(1, 9)), min_size=1))
def test_measures_equal_scikit_learns(pairs):
    true, said = map(list, zip(*pairs, strict=True))
    scores = macro_scores(
        confusion_matrices([{"t": true}], [{"t": said}], "t").sum(axis=0), range(1, 5)
    )
    expected = precision_recall_fscore_support(
        true, said, labels=[1, 2, 3, 4], average="macro", zero_division=0
    )
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(expected[:3])


@pytest.mark.slow
def test_scores_equal_the_official_evaluators(corpora, tmp_path):
    for problem in training_problems(folder_at(corpora / "pan21/validation"))[0]:
        labels = [len(text) % 3 for text in problem.paragraphs]
        order = list(dict.fromkeys(labels))
        authors = [order.index(label) + 1 for label in labels]
        write_json(tmp_path, f"solution-{problem.name.removesuffix('.txt')}.json", answer(authors))
    result = evaluate(folder_at(tmp_path), folder_at(corpora / "pan21/validation"))
    assert list(result.official.values()) == pytest.approx(
        [0.47175480769230765, 0.4951232632511767, 0.30038641066946614], abs=1e-14
    )


@pytest.mark.slow
def test_the_shipped_model_meets_its_targets(corpora, tmp_path):
    run("predict", "-i", corpora / "pan21/validation", "-o", tmp_path, "--model", "pan21")
    scores = evaluate(folder_at(tmp_path), folder_at(corpora / "pan21/validation")).official
    for score, target in zip(scores.values(), (0.83, 0.785, 0.555), strict=True):
        assert score >= target


def test_missing_and_wrong_solutions_are_named(tmp_path):
    for number in (1, 2, 3, 4):
        write_json(tmp_path, f"truth/truth-problem-{number}.json", answer([1, 2]))
    write_json(tmp_path, "out/solution-problem-1.json", answer([1, 2]))
    write_json(tmp_path, "out/solution-problem-2.json", answer([1, 2, 2]))
    (tmp_path / "out/solution-problem-3.json").write_text("{")
    errors = run(
        "evaluate", "-p", tmp_path / "out", "-t", tmp_path / "truth", "-o", tmp_path, status=1
    ).stderr
    assert 'problem-2.json: "changes" has 2 values, and the truth has 1' in errors
    assert "problem-3.json: not JSON" in errors
    assert "problem-4.json: missing" in errors
    assert not (tmp_path / "evaluation.txt").exists()


RIGHT, WRONG = [1, 1, 2, 2], [1, 2, 2, 2]  # of the changes, one is right: macro F1 0.25
# What the truth files hold, from each of these years on.
KEYS_2020 = ("changes", "multi-author")
KEYS_2021 = ("changes", "multi-author", "paragraph-authors")
KEYS_2023 = ("changes",)


@pytest.mark.parametrize(
    ("keys", "levels", "file", "expected"),
    [
        (
            KEYS_2020,
            {"dataset-narrow": RIGHT, "dataset-wide": WRONG},
            "evaluation.txt",
            {"task1_score": 1, "task2_score": 2 / 3},
        ),
        (
            KEYS_2021,
            {"": RIGHT},
            "evaluation.txt",
            {"task1_score": 1, "task2_score": 1, "task3_score": 0.5},
        ),
        (
            KEYS_2021,
            {"dataset1": WRONG, "dataset2": RIGHT, "dataset3": RIGHT},
            "evaluation.prototext",
            {
                "task1_f1_score": 0.25,
                "task2_der": 1,
                "task2_f1_score": 0.4,
                "task2_jer": 1,
                "task3_f1_score": 1,
            },
        ),
        (KEYS_2023, {"": WRONG}, "evaluation.prototext", {"f1_score": 0.25}),
        (
            KEYS_2023,
            {"easy": RIGHT, "hard": WRONG},
            "evaluation.prototext",
            {"task1_f1_score": 1, "task3_f1_score": 0.25},
        ),
        (KEYS_2023, {"medium/validation": WRONG}, "evaluation.prototext", {"task2_f1_score": 0.25}),
    ],
    ids=["2020", "2021", "2022", "2023", "2024", "2025"],
)
def test_each_edition_is_recognised_and_scored_by_its_own_rules(
    tmp_path, keys, levels, file, expected
):
    truth = {key: answer(RIGHT)[key] for key in keys}
    for level, authors in levels.items():
        write_json(tmp_path / "truth" / level, "truth-problem-1.json", truth)
        write_json(
            tmp_path / "out" / level.partition("/")[0], "solution-problem-1.json", answer(authors)
        )
    result = evaluate(folder_at(tmp_path / "out"), folder_at(tmp_path / "truth"))
    assert (result.edition.result_file, result.official) == (file, pytest.approx(expected))
    key, value = next(iter(result.official.items()))
    first_measure = f'measure{{\n  key: "{key}"\n  value: "{value}"\n}}\n'
    assert result.result_file().decode().startswith(first_measure)


def test_from_2021_changes_are_averaged_over_both_labels():
    nothing = [{"changes": [0, 0]}]
    counts = confusion_matrices(nothing, nothing, "changes").sum(axis=0)
    assert macro_scores(counts, EDITIONS[2024].labels("changes")).f1 == 0.5


def test_diarisation_errors_match_authors_first():
    assert diarisation_errors([1, 1, 2], [2, 2, 1]) == (0, 0)
    # Matching the first authors shares most, though crossing them would overlap in larger shares.
    truth, given = [1] * 7 + [2] * 2, [1] * 5 + [2] * 2 + [1] * 2
    assert diarisation_errors(truth, given) == pytest.approx((4 / 9, 1 - 5 / 9 / 2))
    assert diarisation_errors(RIGHT, WRONG) == pytest.approx((1 / 4, 1 - (1 / 2 + 2 / 3) / 2))


def test_a_training_split_is_not_pooled_into_the_score(tmp_path):
    for split, authors in (("train", RIGHT), ("validation", WRONG)):
        write_json(tmp_path, f"easy/{split}/truth-problem-1.json", answer(RIGHT))
        write_json(tmp_path, f"easy/{split}/solution-problem-1.json", answer(authors))
    assert evaluate(folder_at(tmp_path), folder_at(tmp_path)).official == {"task1_f1_score": 0.25}
