"""The general model: its evidence, its claims, long texts, and `verify`."""

import json
import random
from itertools import permutations
from statistics import mode

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ONE, TWO, paragraph

import scd_ray
from scd_ray.models.general.blocks import block_score, distances
from scd_ray.models.general.parts import attribute_parts
from scd_ray.models.general.window_authors import attribute_windows


def written_by(authors, seed=0):
    rng = random.Random(seed)
    return [paragraph(author, rng) for author in authors]


def test_only_a_flag_has_evidence(general):
    assert general.analyze(ONE).evidence == []
    assert "style" in general.analyze(TWO).evidence


@given(
    st.lists(
        st.tuples(st.integers(0, 5), st.sampled_from([1, 2, 3, 8, 30])), min_size=1, max_size=6
    )
)
def test_no_unmarked_boundary_is_likelier_than_a_marked_one(general, runs):
    analysis = general.analyze(written_by([author for author, n in runs for _ in range(n)]))
    chances, changes = np.array(analysis.change_probabilities), np.array(analysis.changes, bool)
    assert (chances <= analysis.multi_author_probability + 1e-4).all()
    if changes.any():
        assert chances[changes].min() >= max(chances[~changes].max(initial=0), 0.02)


@pytest.mark.parametrize(("guests", "authors"), [(0.0, [0, 1, 0, 1, 0]), (-4.0, [0, 1, 0, 2, 0])])
def test_a_third_author_is_named_only_on_evidence(guests, authors):
    is_guest = np.array([0, 1, 0, 1, 0])
    logits = np.where(is_guest[:, None] == is_guest, 4.0, -4.0)
    logits[1, 3] = logits[3, 1] = guests
    [found] = attribute_windows(np.array([[9.0]]), logits[None, None], np.ones((1, 1)))
    assert found.authors.tolist() == authors


def noisy_vectors(authors, seed=0, noise=0.3):
    random = np.random.default_rng(seed)
    means = random.normal(0, 0.12, (max(authors) + 1, 200))
    return means[authors] + random.normal(0, noise, (len(authors), 200))


def test_noise_alone_does_not_set_blocks_apart():
    for size in (4, 40):
        one, two = (
            distances(np.split(noisy_vectors(a), 2))[0, 1]
            for a in ([0] * 2 * size, [0] * size + [1] * size)
        )
        assert abs(one) < 0.25
        assert two > 0.5
    assert (
        block_score(noisy_vectors([0] * 60))
        < 0.2
        < 0.7
        < block_score(noisy_vectors([0] * 30 + [1] * 30))
    )


@given(st.permutations(range(12)), st.integers(0, 99))
def test_parts_are_placed_on_their_paragraphs_and_returning_authors_keep_their_numbers(order, seed):
    runs = [*order, *order[:3]]
    truth = np.repeat(runs, 20 + np.arange(len(runs)))
    weights, breaks = np.full(len(truth), 500.0), np.zeros(len(truth) - 1)
    found = attribute_parts(noisy_vectors(truth, seed, 0.15), weights, breaks).authors
    assert np.array_equal(found[:, None] == found, truth[:, None] == truth)


@pytest.fixture(scope="module")
def held_out(corpora):
    """The longest text of each held-out author of a genre."""

    def texts(genre):
        lines = map(
            json.loads, (corpora / f"prose/sources/{genre}.jsonl").read_bytes().splitlines()
        )
        kept = sorted(
            (t for t in lines if t["split"] == "validation"), key=lambda t: len(t["paragraphs"])
        )
        return list({text["author"]: text["paragraphs"] for text in kept}.values())

    return texts


def test_most_novelists_are_told_apart_and_recognised_on_returning(general, held_out):
    told = []
    for one, other in permutations(held_out("fiction"), 2):
        authors = general.analyze(one[:150] + other[:150] + one[150:300]).paragraph_authors
        told.append(mode(authors[:150]) == mode(authors[300:]) != mode(authors[150:300]))
    assert sum(told) > len(told) / 2


def test_a_short_passage_by_a_very_different_hand_is_found_in_a_book(general, held_out):
    novel = held_out("fiction")[0]
    authors = general.analyze(novel[:300] + TWO[2:4] + novel[300:600]).paragraph_authors
    assert authors[290] == authors[310] != authors[300] == authors[301]


def test_verify_tells_the_writer_from_another(general):
    references = [written_by([1] * 8, seed) for seed in (1, 2)]
    own, other = (general.verify(written_by([author] * 8), references) for author in (1, 2))
    assert (own.verdict, other.verdict) == ("consistent", "differs")
    assert own.other_author_probability < other.other_author_probability
    assert (own.references_used, own.baseline, own.reason) == (2, "model", None)


@pytest.mark.parametrize(
    ("text", "references", "reason"),
    [
        (ONE, [], "no references"),
        (ONE[:1], [TWO], "the document needs at least 150 words"),
        (ONE, ["A line."], "the references need at least 150 words"),
        (ONE, {"draft.txt": [f"So. {text}" for text in ONE[:-1]]}, "draft.txt holds the same text"),
        (["\u8fd9\u662f\u4e00\u4e2a\u4e2d\u6587\u6bb5\u843d\u3002" * 30] * 3, [TWO], "not English"),
    ],
)
def test_verify_says_why_it_cannot_tell(general, text, references, reason):
    found = general.verify(text, references)
    assert (found.verdict, found.other_author_probability) == ("inconclusive", None)
    assert reason in found.reason


def test_a_copy_among_the_references_is_named_and_changes_nothing(general):
    text, reference = written_by([2] * 8), written_by([1] * 8)
    with_copy = general.verify(text, [reference, text, reference])
    assert with_copy.reason == "reference 2 holds the same text, and was not counted"
    assert (
        with_copy.other_author_probability
        == general.verify(text, [reference]).other_author_probability
    )


def test_a_benchmark_model_does_not_verify():
    with pytest.raises(scd_ray.UsageError, match="use general"):
        scd_ray.load("pan21").verify(ONE, [TWO])
