"""The complexity measures and the word vectors that the papers' systems read."""

import gzip
from math import sqrt

import fasttext
import pytest
from support import EXAMPLES

from scd_ray.errors import UsageError
from scd_ray.papers.deibel.complexity import complexity, syllables
from scd_ray.papers.vector_files import open_vectors
from scd_ray.storage import folder_at


def test_the_five_measures_on_a_worked_case():
    # 9 words, 8 distinct, in 2 sentences; 11 syllables; the, on, the, it and was are function
    # words; 8 easy words and a hard one make 11 points, 5.5 a sentence.
    assert complexity("The cat sat on the mat. It was beautiful!") == pytest.approx(
        (8 / sqrt(18), 4.5, 11 / 9, 5 / 9, 5.5 / 2 - 1)
    )


def test_linsear_write_above_twenty_and_past_a_hundred_words():
    assert complexity("banana " * 7).linsear_write == 21 / 2
    assert complexity("cat " * 20).linsear_write == 20 / 2 - 1
    assert complexity(("cat " * 24 + "cat. ") * 4 + "banana " * 50).linsear_write == 25 / 2
    assert complexity("...") == (0, 0, 0, 0, 0)


def test_syllables():
    expected = {
        "make": 1,
        "table": 2,
        "walked": 1,
        "wanted": 2,
        "boxes": 2,
        "the": 1,
        "whale": 1,
        "animal": 3,
    }
    assert {word: syllables(word) for word in expected} == expected


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vectors")
    (folder / "text").write_text((EXAMPLES / "one-author.txt").read_text() + " café")
    model = fasttext.train_unsupervised(
        str(folder / "text"), dim=10, bucket=500, minCount=1, thread=12, verbose=0
    )
    model.save_model(str(folder / "model.bin"))
    matrix = model.get_input_matrix()
    return lambda word: matrix[model.get_subwords(word)[1]].mean(axis=0), (
        folder / "model.bin"
    ).read_bytes()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_mapped_bin_file_gives_fasttexts_own_vectors(binary, tmp_path, pack):
    expected, data = binary
    (tmp_path / "v").write_bytes(pack(data))
    vectors = open_vectors(str(tmp_path / "v"))
    for word in ("bees", "café", "unheard", "naïveté"):
        assert vectors.of(word) == pytest.approx(expected(word), abs=1e-6)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "text", [b"2 3\nthe 1 2 3 \ncat 4 5 6 \n", b"\xef\xbb\xbfthe 1 2 3\r\ncat 4 5 6\r\n\r\n"]
)
def test_text_vectors(tmp_path, text, pack):
    (tmp_path / "v").write_bytes(pack(text))
    total, known = open_vectors(str(tmp_path / "v")).sum_of(["The", "cat", "dog"])
    assert (total.tolist(), known) == ([5, 7, 9], 2)


def test_vectors_on_s3(bucket, binary):
    folder_at(bucket).write("v.bin", binary[1])
    assert open_vectors(f"{bucket}/v.bin").of("bees") == pytest.approx(binary[0]("bees"), abs=1e-6)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"3 2\na 1 2\nb 3 4\n", "cut off"),
        (b"a 1 2 3\nb 3", "cut off"),
        (gzip.compress(b"a 1 2 3\n" * 500)[:-9], "cut off"),
        (b"Dear diary, today", "not fastText"),
        (b"", "empty"),
    ],
)
def test_a_bad_vector_file_names_the_cause(tmp_path, data, cause):
    (tmp_path / "v").write_bytes(data)
    with pytest.raises(UsageError, match=cause):
        open_vectors(str(tmp_path / "v"))


@pytest.mark.parametrize("size", [20, 500, 12_000])
def test_a_cut_off_bin_file(binary, tmp_path, size):
    (tmp_path / "v").write_bytes(binary[1][:size])
    with pytest.raises(UsageError, match="cut off"):
        open_vectors(str(tmp_path / "v"))
