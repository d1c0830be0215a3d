"""Learning from several sets of problems without learning the answers that are reported."""

import json
import random
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import paragraph, run, write_problems

from scd_ray.features.ngrams import WORD, hash_ngrams, views_of
from scd_ray.models.folder import read_model
from scd_ray.pan.problems import Problem, held_out_paragraphs
from scd_ray.storage import folder_at
from scd_ray.training.allpairs.composing import named_passages
from scd_ray.training.allpairs.examples import examples_of
from scd_ray.training.allpairs.overlap import families, without
from scd_ray.training.allpairs.tells import with_tells


def sentence(number):
    return f"This is sentence number {number}, which is long enough to count."


def problem(paragraphs, authors):
    return Problem("", paragraphs, {"paragraph-authors": authors})


@given(st.lists(st.tuples(st.integers(1, 3), st.integers(0, 9)), min_size=1), st.integers(0, 9))
def test_whoever_wrote_a_held_out_sentence_is_removed(units, barred):
    texts = [f"Yes. {sentence(number)} No." for _, number in units]
    examples = examples_of([problem(texts, [author for author, _ in units])])
    [kept], removed = without([sentence(barred), "Yes."], texts, examples)
    guilty = {author for author, number in units if number == barred}
    assert kept.rows.tolist() == [
        at for at, (author, _) in enumerate(units) if author not in guilty
    ]
    assert removed == len(units) - len(kept.rows)


def test_problems_that_share_text_are_a_family_unless_it_is_boilerplate():
    own = [[1, 2], [2, 3], [3], *([number] for number in range(4, 34))]
    found = families([problem([*map(sentence, [0, *numbers])], []) for numbers in own])
    assert (len(set(found[:3])), len(set(found))) == (1, 31)


def test_tells_favour_habits_over_subjects_and_never_know_a_problems_own_answer(general):
    rng, problems = random.Random(0), []
    for number in range(60):
        texts = [paragraph(rng.random(), rng) for _ in range(4)]
        for at in (0, 1):  # by one author
            texts[at] += f" whilst only{number}"
        for at in (1, 2):  # by two
            texts[at] += " router"
        problems.append(problem(texts, [1, 1, 2, 2]))
    examples = examples_of(problems)
    features = general.extractor.extract([text for p in problems for text in p.paragraphs])
    alike = replace(features.vocabulary, idf=np.full(1 << 21, 100, np.uint8))
    cases = list(zip(problems, examples, strict=True))
    features = with_tells(replace(features, vocabulary=alike), cases, examples)
    vocabulary = features.vocabulary

    def tell(word, table=0):
        grams = hash_ngrams([word]).values
        return vocabulary.tells[0, table, grams[views_of(grams) == WORD][0] % (1 << 21)]

    assert tell("whilst") > 200
    assert tell("router") == 0
    own = features.tables[examples[7].rows[0]]
    assert tell("only7") > tell("only7", own) == tell("neverwrittenatall", own)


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
