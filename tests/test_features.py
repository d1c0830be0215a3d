import os
import subprocess
import sys
from math import sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES

from scd_ray.features.lexicon import WORD_CLASSES
from scd_ray.features.lookup import index_of
from scd_ray.features.ngrams import TOKEN, VIEWS, WORD, hash_ngrams, views_of
from scd_ray.features.rates import gram_rates

texts = st.lists(
    st.text(st.sampled_from("aZ9 .'!é中") | st.characters(), max_size=40), min_size=1, max_size=5
)


@given(texts)
def test_a_paragraphs_grams_do_not_depend_on_its_batch(paragraphs):
    together, apart = hash_ngrams(paragraphs), [hash_ngrams([text]) for text in paragraphs]
    for values, measures, alone in zip(
        np.split(together.values, together.starts[1:-1]), together.measures, apart, strict=True
    ):
        assert np.array_equal(values, alone.values)
        assert np.array_equal(measures, alone.measures[0])


@pytest.mark.parametrize("text", [".", "A.", "A!é?", "1.", "中", "I "])
def test_the_densest_texts_fit_the_buffer(text):
    assert len(hash_ngrams([text * 500]).values) <= 12 * len(text) * 500


def test_words_ignore_case_and_apostrophe_shape_but_tokens_do_not():
    one, other = (hash_ngrams([text]).values for text in ("Don't stop", "don\u2019t stop"))
    assert list(one[views_of(one) == WORD]) == list(other[views_of(other) == WORD])
    assert list(one[views_of(one) == TOKEN] == other[views_of(other) == TOKEN]) == [False, True]


def test_similarities_are_cosines_of_rarity_weighted_sets(general):
    vocabulary = general.extractor.vocabulary
    features = general.extractor.extract((EXAMPLES / "problem-1.txt").read_text().split("\n"))
    found = features.similarities(np.array([[0, 1, 2, 3]]))[:, 0]
    grams = features.grams
    sets = [set(part.tolist()) for part in np.split(grams.values, grams.starts[1:-1])]

    def weight(members, view):
        return sum(
            float(vocabulary.idf[g % len(vocabulary.idf)]) ** 2 for g in members if g >> 28 == view
        )

    for pair, (i, j) in enumerate(zip(*np.triu_indices(4, 1), strict=True)):
        for view in range(VIEWS):
            cosine = weight(sets[i] & sets[j], view) / sqrt(
                (1 + weight(sets[i], view)) * (1 + weight(sets[j], view))
            )
            assert found[pair, 2 * view] == pytest.approx(6 * sqrt(cosine) - 1.5, abs=1e-3)


def test_each_entry_of_the_lexicon_is_one_word():
    # Otherwise later words take a neighbour's class, and the last reads past the end of the table.
    entries = [word for members in WORD_CLASSES.values() for word in members]
    assert (views_of(hash_ngrams(entries).values) == WORD).sum() == len(entries)


def test_every_view_hashes_as_it_did_for_the_models_of_format_2():
    text = (
        "The NASA iPhone 4 isn\u2019t 3rd-rate; extraordinarily, \u0416\u0443\u043a \u8bed\ud55c "
        "(however) won't! Yes."
    )
    grams = np.unique(hash_ngrams([text]).values)
    # From release 0.2.0.
    assert [np.bitwise_xor.reduce(grams[views_of(grams) == view]) for view in range(VIEWS)] == [
        *(142979899, 513864625, 741872245, 83488501, 1176185655),
        *(1385437183, 1697704756, 14334555, 80987073, 2664025911),
    ]


@given(texts)
def test_rates_and_registers_equal_their_definitions(general, paragraphs):
    style, grams = general.extractor.style, hash_ngrams(paragraphs)
    rates = gram_rates(grams, index_of(style.columns), style.ceilings).times(style.projection)
    registers = style.registers(grams)
    for row, own in enumerate(np.split(grams.values, grams.starts[1:-1])):
        counts = (own[:, None] == style.columns).sum(axis=0)
        expected = np.minimum(np.sqrt(counts / max(grams.measures[row, 0], 1)), style.ceilings)
        assert rates[row] == pytest.approx(expected @ style.projection, abs=1e-3)
        buckets = np.unique(own % len(style.register_weights))
        position = style.register_weights[buckets].sum(axis=0) / sqrt(len(buckets))
        expected = position * style.register_scale + style.register_offset
        assert registers[row] == pytest.approx(expected, abs=1e-3)


@pytest.mark.slow
def test_the_first_use_explains_its_wait_and_the_second_says_nothing(tmp_path):
    program = "from scd_ray.features.words import hash_words; hash_words(['A word.'])"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
        for _ in range(2)
    )
    assert (first.returncode, first.stderr.count(b"compiling"), second.stderr) == (0, 1, b"")
