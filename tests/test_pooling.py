"""Learning from several sets of problems without learning the answers that are reported."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import run, write_problems

from scd_ray.models.folder import read_model
from scd_ray.pan.problems import Problem, held_out_paragraphs
from scd_ray.storage import folder_at
from scd_ray.training.allpairs.composing import named_passages
from scd_ray.training.allpairs.examples import examples_of
from scd_ray.training.allpairs.leaks import without_leaks


def sentence(number):
    return f"This is sentence number {number}, which is long enough to count."


def problem(paragraphs, authors):
    return Problem("", paragraphs, {"paragraph-authors": authors})


@given(st.lists(st.tuples(st.integers(1, 3), st.integers(0, 9)), min_size=1), st.integers(0, 9))
def test_whoever_wrote_a_held_out_sentence_is_removed(units, barred):
    texts = [f"Yes. {sentence(number)} No." for _, number in units]
    examples = examples_of([problem(texts, [author for author, _ in units])])
    [kept], removed = without_leaks([sentence(barred), "Yes."], texts, examples)
    guilty = {author for author, number in units if number == barred}
    assert kept.rows.tolist() == [
        at for at, (author, _) in enumerate(units) if author not in guilty
    ]
    assert removed == len(units) - len(kept.rows)


@pytest.mark.slow
def test_levels_pretrain_together_without_the_validation_text(problems, tmp_path):
    for seed, level in enumerate(("easy", "hard"), start=1):
        folder = write_problems(tmp_path / "pan" / level / "train", 60, seed)
        for path in folder.glob("truth-*"):
            truth = json.loads(path.read_text())
            path.write_text(json.dumps({key: truth[key] for key in ("authors", "changes")}))
    # Another edition holds ten of this one's validation problems, whose truth is not needed.
    (validation := tmp_path / "pan/hard/validation").mkdir()
    reused = [shutil.copy(problems / f"problem-{n}.txt", validation) for n in range(1, 11)]
    command = ("train", "pan24", "-i", tmp_path / "pan", "--pretrain", problems, "-o")
    refused = run(*command, tmp_path / "m", "--set", "pretraining_epochs=0", status=2)
    assert "does not pretrain" in refused.stderr
    settings = ("pretraining_epochs=4", "epochs=2", "batch_size=8", "blocks=1")
    run(*command, tmp_path / "m", *(f"--set={setting}" for setting in settings))
    for level in ("easy", "hard"):
        manifest = read_model(tmp_path / "m" / level).manifest
        assert manifest.training_data["problems"] == 60
        assert manifest.training_data["removed_as_held_out"] == sum(
            len(Path(path).read_text().split("\n")) for path in reused
        )
        assert manifest.scores["changes F1"] > 0.8


def test_held_out_text_is_found_from_an_edition_or_from_its_train_folder(tmp_path):
    folder_at(tmp_path).write("hard/train/problem-1.txt", b"Trained on.")
    folder_at(tmp_path).write("hard/validation/problem-1.txt", b"Held out.")
    for address in (tmp_path, tmp_path / "hard", tmp_path / "hard/train"):
        assert list(held_out_paragraphs(folder_at(address))) == ["Held out."]


def test_names_tie_passages_to_an_author_across_problems():
    problems = [
        Problem("", ["a"] * 3, {"site": "s", "structure": ids, "paragraph-authors": [1, 2, 1]})
        for ids in ([7, 8, 7], [9, 7, 9])
    ]
    passages = named_passages(zip(problems, examples_of(problems), strict=True))
    assert [p.rows.tolist() for p in passages if p.author == "s/7"] == [[0, 2], [4]]
