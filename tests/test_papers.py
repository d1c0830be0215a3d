import random
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scd_ray.papers.attribution import attribute
from scd_ray.papers.nath.model import DISTANCES, Siamese, words_of
from scd_ray.training.recipe import read_recipe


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
