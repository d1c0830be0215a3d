import json
import random
from dataclasses import asdict
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scd_ray
from scd_ray.pan.problems import training_problems
from scd_ray.papers.attribution import attribute
from scd_ray.papers.nath.model import DISTANCES, Siamese, words_of
from scd_ray.progress import silent
from scd_ray.storage import folder_at
from scd_ray.training.experiment import scores_of
from scd_ray.training.recipe import read_recipe
from scd_ray.training.train import train_models

MARKERS, SUBJECTS = ["while", "whilst"], "bees jam rain roads salt ships tea wool".split()


def algorithm_1(changes, differ):
    """The paper's loop, line by line."""
    authors = [1]
    for paragraph, change in enumerate(changes, start=1):
        if not change:
            authors.append(authors[-1])
            continue
        for earlier in range(paragraph):
            if not differ(earlier, paragraph):
                authors.append(authors[earlier])
                break
        else:
            authors.append(max(authors) + 1)
    return authors


@given(
    st.lists(st.lists(st.integers(0, 1), max_size=25), max_size=6),
    st.floats(0, 1),
    st.integers(0, 99),
)
def test_batched_attribution_equals_the_papers_loop(changes, share, seed):
    def differ(one, other):
        return random.Random(f"{seed} {one} {other}").random() < share

    firsts = np.cumsum([0, *(len(gaps) + 1 for gaps in changes)])
    expected = [
        algorithm_1(gaps, lambda one, other, first=first: differ(first + one, first + other))
        for gaps, first in zip(changes, firsts, strict=False)
    ]
    assert attribute(changes, lambda pairs: np.array([differ(*pair) for pair in pairs])) == expected


@pytest.mark.parametrize(
    ("recipe", "parameters"), [("nath-lstm", 2_835_602), ("nath-gru", 2_825_802)]
)
def test_naths_parameter_counts(recipe, parameters):
    assert Siamese(55_904, 50, asdict(read_recipe(recipe).settings)).count_params() == parameters


@pytest.mark.parametrize("recipe", ["nath-lstm", "nath-gru"])
def test_padding_changes_nothing(recipe):
    network = Siamese(10, 5, asdict(read_recipe(recipe).settings))
    short, padded = (network.encode(np.array([words])).numpy() for words in ([3, 4], [3, 4, 0, 0]))
    assert short == pytest.approx(padded, abs=1e-6)


def test_distances():
    one, other = np.float32([[np.log(3), 0]]), np.float32([[0, np.log(3)]])
    found = {name: float(distance(one, other)[0]) for name, distance in DISTANCES.items()}
    matusita = np.sqrt(2) * (np.sqrt(0.75) - np.sqrt(0.25))
    assert found == pytest.approx({"cosine": 1, "manhattan": 2 * np.log(3), "matusita": matusita})


def test_naths_preprocessing():
    assert words_of("You're FINE, for now (really).") == ["you're", "fine", "for", "now", "really"]


def write_marked_problems(folder, count, seed):
    """Two writers, who differ only in one word. Each paragraph has a subject of its own."""
    rng = random.Random(seed)
    folder.mkdir()
    for number in range(count):
        writers = [rng.randrange(2)] * 4 if number % 2 else rng.choices(range(2), k=4)
        subjects = [rng.sample(SUBJECTS, 2) for _ in writers]
        lines = [
            " ".join(rng.sample([MARKERS[writer]] * 3 + subject * 3, 9))
            for writer, subject in zip(writers, subjects, strict=True)
        ]
        changes = [int(one != other) for one, other in pairwise(writers)]
        truth = {"multi-author": max(changes), "changes": changes}
        (folder / f"problem-{number}.txt").write_text("\n".join(lines))
        (folder / f"truth-problem-{number}.json").write_text(json.dumps(truth))
    return folder_at(folder)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rates"),
    [("deibel", ("learning_rate", "lstm_learning_rate")), ("nath-gru", ("learning_rate",))],
)
def test_a_papers_model_learns_what_it_cannot_do_untrained(tmp_path, name, rates):
    words = [*MARKERS, *SUBJECTS]
    lines = (f"{w} {' '.join('01'[w == other] for other in words)}\n" for w in words)
    (tmp_path / "vectors.txt").write_text("".join(lines))
    settings = {"vectors": str(tmp_path / "vectors.txt"), "epochs": 12, "units": 16, "patience": 12}
    recipe = read_recipe(name).with_settings(settings | {"batch_size": 8})
    inputs = [write_marked_problems(tmp_path / "train", 300, seed=0)]
    unseen, _ = training_problems(write_marked_problems(tmp_path / "unseen", 200, seed=1))

    def scores(rate, epochs):
        chosen = recipe.with_settings({**dict.fromkeys(rates, rate), "epochs": epochs})
        output = folder_at(tmp_path / str(rate))
        [(model, _)] = train_models(chosen, inputs, [], output, False, silent)
        findings = scd_ray.load(model).find([problem.paragraphs for problem in unseen])
        return scores_of([problem.truth for problem in unseen], findings).values()

    assert max(scores(1e-9, epochs=1)) < 0.65
    assert min(scores(0.01, epochs=12)) > 0.8
