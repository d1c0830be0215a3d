import json
import random
import shutil
from itertools import pairwise
from statistics import mode

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES, ROOT, paragraph

import scd_ray
from scd_ray.documents.document import Document
from scd_ray.models.allpairs.decoder import decode
from scd_ray.models.allpairs.stitching import WindowDecision, stitch
from scd_ray.models.allpairs.windows import window_starts

SHIPPED = ROOT / "scd_ray/models/shipped"
ONE, TWO = (
    (EXAMPLES / name).read_text().strip().split("\n\n")
    for name in ("one-author.txt", "two-authors.txt")
)


def written_by(authors, seed=0):
    rng = random.Random(seed)
    return [paragraph(author, rng) for author in authors]


def assert_consistent(analysis):
    authors = analysis.paragraph_authors
    assert len(authors) == len(analysis.paragraphs) == len(analysis.change_probabilities) + 1
    assert analysis.changes == [int(a != b) for a, b in pairwise(authors)]
    assert (analysis.verdict == "style-change") == any(analysis.changes)
    assert list(dict.fromkeys(authors)) == list(range(1, max(authors) + 1))
    assert all(
        0 <= p <= 1 for p in [analysis.multi_author_probability, *analysis.change_probabilities]
    )
    assert (analysis.verdict == "inconclusive") == bool(analysis.reason)


def test_the_examples(general):
    assert general.analyze(ONE).verdict == "no-change-found"
    assert general.analyze(TWO).paragraph_authors == [1, 1, 1, 2, 2, 1]


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(1, 9)), min_size=1, max_size=12))
def test_the_answers_always_agree(shipped, runs):
    paragraphs = written_by([author for author, length in runs for _ in range(length)])
    paragraphs[len(runs) // 2 :: 5] = ["A short line"] * len(paragraphs[len(runs) // 2 :: 5])
    assert_consistent(shipped.analyze(paragraphs))


@given(
    st.lists(st.text(max_size=300), min_size=1, max_size=6).filter(
        lambda texts: "".join(texts).strip()
    )
)
def test_any_units_are_answered(shipped, units):
    analysis = shipped.analyze(Document(units, is_problem=True))
    assert_consistent(analysis)
    assert analysis.verdict != "inconclusive"


def test_an_answer_does_not_depend_on_its_batch(shipped):
    rng = random.Random(1)
    texts = [
        written_by(rng.choices(range(3), k=rng.choice([1, 2, 3, 5, 9, 40])), seed)
        for seed in range(200)
    ]
    assert list(shipped.analyze_many(texts)) == [shipped.analyze(text) for text in texts]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Only four words here", "too little text"),
        ([ONE[1] * 3000], "too little text"),
        (["这是一个关于风格变化的中文段落。" * 12] * 3, "not English"),
        (["🐝🍯 " * 60] * 3, "not English"),
        (
            [
                "Die Bienen auf dem Dach sind in diesem Jahr so fleißig wie nie, was uns alle "
                "sehr freut. " * 3
            ]
            * 3,
            "not English",
        ),
    ],
    ids=["four words", "one megabyte", "Chinese", "emoji", "German"],
)
def test_inconclusive(shipped, text, reason):
    analysis = shipped.analyze(text)
    assert_consistent(analysis)
    assert reason in analysis.reason


@pytest.mark.parametrize("paragraphs", [ONE[1:3], [ONE[1]] * 2, [ONE[1]] * 6, [ONE[1]] * 40])
def test_two_or_identical_paragraphs_are_one_author(general, paragraphs):
    assert general.analyze(paragraphs).verdict == "no-change-found"


def test_general_is_blind_to_spacing_and_quotes(general):
    retyped = [
        text.replace("'", "\u2019").replace(". ", ".  ").replace(" the ", "\u00a0the\t") + " "
        for text in TWO[:3]
    ]
    one, other = general.analyze(TWO), general.analyze(retyped + TWO[3:])
    assert (one.multi_author_probability, one.change_probabilities) == (
        other.multi_author_probability,
        other.change_probabilities,
    )


def test_headings_quotations_and_references_are_marked_and_change_nothing(general):
    reference = (
        "Example, A. (2019). An invented handbook of keeping bees upon the roofs of tall "
        "buildings. Nowhere Press."
    )
    added = [
        *ONE[:3],
        f"\u201c{TWO[3]}\u201d",
        "Figure 1: " + TWO[4],
        *ONE[3:],
        "References",
        reference,
    ]
    analysis = general.analyze(added)
    assert [role for role in analysis.paragraph_roles if role != "prose"] == [
        "short",
        "quotation",
        "caption",
        "heading",
        "reference",
    ]
    assert analysis.multi_author_probability == general.analyze(ONE).multi_author_probability


def test_an_author_is_nearly_always_recognised_on_returning_much_later(general, corpora):
    def longest(genre):
        lines = (corpora / f"prose/sources/{genre}.jsonl").read_bytes().splitlines()
        return sorted((json.loads(line)["paragraphs"] for line in lines), key=len)[-12:]

    recognised = 0
    for host, guest in zip(longest("proposals"), longest("fiction"), strict=True):
        authors = general.analyze(host[:40] + guest[:200] + host[40:80]).paragraph_authors
        recognised += mode(authors[:40]) == mode(authors[-40:]) != mode(authors[40:-40])
    assert recognised >= 11


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 30)), min_size=15, max_size=40))
def test_right_windows_are_stitched_into_the_right_authors_however_many(runs):
    def numbered(writers):
        return [list(dict.fromkeys(writers)).index(writer) + 1 for writer in writers]

    truth = [author for author, length in runs for _ in range(length)]
    starts, _ = window_starts(len(truth), 14)
    windows = [
        WindowDecision(0.5, [0.0] * 13, numbered(truth[start : start + 14])) for start in starts
    ]

    def same_author(probes):
        return np.array([1 if truth[one[0]] == truth[other[0]] else -1 for one, other in probes])

    assert stitch(starts, windows, np.eye(31)[truth], same_author).authors == numbered(truth)


def test_the_false_alarm_rate_moves_the_threshold():
    thresholds = [
        scd_ray.load(false_alarm_rate=rate).point.threshold for rate in (0.01, 0.05, 0.25)
    ]
    assert thresholds[0] > thresholds[1] == scd_ray.load().point.threshold > thresholds[2]
    with pytest.raises(scd_ray.UsageError, match=r"0\.05 is 5%"):
        scd_ray.load(false_alarm_rate=5)


def test_wrong_calls(general):
    with pytest.raises(scd_ray.DocumentError, match="empty"):
        general.analyze(" \n")
    with pytest.raises(scd_ray.DocumentError, match="limit is 100,000"):
        general.analyze("a\n" * 100_001)
    with pytest.raises(TypeError, match=r"scd_ray\.read"):
        general.analyze(EXAMPLES / "one-author.txt")
    with pytest.raises(TypeError, match="several"):
        list(general.analyze_many("one text"))


@pytest.mark.parametrize("name", ["general", "pan21"])
def test_a_shipped_model_is_small_and_has_a_card(name):
    assert sum(path.stat().st_size for path in (SHIPPED / name).iterdir()) < 20_000_000
    assert (SHIPPED / name / "README.md").is_file()


def test_a_damaged_or_newer_model_is_refused(tmp_path):
    folder = shutil.copytree(SHIPPED / "pan21", tmp_path / "model")
    (folder / "network.onnx").write_bytes(b"cut")
    with pytest.raises(scd_ray.UsageError, match=r"network\.onnx is missing or altered"):
        scd_ray.load(folder)
    (folder / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(scd_ray.UsageError, match="newer"):
        scd_ray.load(folder)


@pytest.mark.parametrize(
    "form", ["\t{}", "> {}", "{} (Example 46)", "As she writes:\n\n{}", "'{}'"]
)
def test_a_block_quotation_in_plain_text(general, form):
    analysis = general.analyze("\n\n".join([*ONE[:3], form.format(TWO[3]), *ONE[3:]]))
    assert analysis.paragraph_roles.count("quotation") == 1
    assert analysis.multi_author_probability == general.analyze(ONE).multi_author_probability


def test_indented_first_lines_are_no_quotations(general):
    assert "quotation" not in general.analyze("\n\t".join(ONE[1:])).paragraph_roles


def test_repeats_count_once(general):
    once, twice = general.analyze(TWO[1:]), general.analyze(TWO[1:] * 2)
    assert_consistent(twice)
    assert twice.multi_author_probability == once.multi_author_probability
    assert twice.paragraph_authors == once.paragraph_authors * 2


def test_a_citation_needs_no_heading_and_prose_under_one_stays_prose(general):
    citation = (
        "Example, A. B. (1984). The constitution of the hive: An outline of the theory of the "
        "swarm and of its return. Nowhere Press."
    )
    roles = general.analyze([*ONE[1:3], "Sources Used", TWO[3], citation]).paragraph_roles
    assert roles == ["prose", "prose", "heading", "prose", "reference"]


@given(st.integers(0, 999), st.integers(2, 32), st.sampled_from([0.3, 0.5, 0.6]))
def test_with_weightless_labels_the_changes_are_the_neighbours_own(seed, size, bar):
    logits = np.triu(np.random.default_rng(seed).normal(0, 3, (size, size)), 1)
    chances = 1 / (1 + np.exp(np.diagonal(logits, 1)))
    [authors] = decode((logits + logits.T)[None], np.full((1, 6), 1 / 6), bar, np.zeros(1))
    # A flagged window has a change, at its likeliest place if no other.
    assert list(np.diff(authors) != 0) == list((chances > bar) | (chances == chances.max()))
