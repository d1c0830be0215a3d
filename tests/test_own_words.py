"""What is judged of a document, and what is said of the rest. The texts here are model-written."""

import textwrap
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ONE, TWO

from scd_ray.documents.formats import parse
from scd_ray.documents.sentences import ends_sentence, sentences_in
from scd_ray.errors import DocumentError

PLEDGE = (
    "I affirm that the essay below was written by me alone, that every source I drew on is cited, "
    "and that I have read the college's rules on plagiarism and collusion."
)
TASK = (
    "Write an essay of about 900 words on a hobby of your choice. Back each claim with examples, "
    "and submit your final draft by noon on Monday. Late work loses marks."
)
THANKS = (
    "I am grateful to my tutor for her guidance and encouragement, and I would like to thank my "
    "family for their support while I was working on this project."
)


def judged(analysis):
    pairs = zip(analysis.paragraphs, analysis.paragraph_roles, strict=True)
    return [text for text, role in pairs if role == "prose"]


@pytest.mark.parametrize(
    ("before", "after", "role"),
    [
        ([PLEDGE, TASK], [], "boilerplate"),
        ([], ["Acknowledgements", THANKS, PLEDGE], "boilerplate"),
        (
            [TWO[3], "*** START OF THE PROJECT GUTENBERG EBOOK BEES ***"],
            ["*** END OF THE PROJECT GUTENBERG EBOOK BEES ***", TWO[2]],
            "boilerplate",
        ),
        ([], ["Endnotes", f"1. {TWO[2]}", f"2. {TWO[3]}"], "note"),
        ([], [f"[Footnote 3: {TWO[2]}]"], "note"),
        (
            [],
            [r"$$ y = \sum_i a_i \text{ for all of the hives that are on the roof} $$"],
            "formula",
        ),
        ([], ["yield = (a + b) / n * 100, for a = 1 and b = 2, " * 3], "formula"),
        ([], ["Hive 1 12.5 13.0 14.2 and the total 39.7 | " * 4], "table"),
        (
            [f"The hives that we keep on the roof, as they were in the spring {'. ' * 30}12"],
            [],
            "table",
        ),
    ],
)
def test_text_that_is_not_the_writers_prose_changes_nothing(general, before, after, role):
    analysis = general.analyze([*before, *ONE, *after])
    assert judged(analysis) == ONE
    assert role in analysis.paragraph_roles
    assert analysis.multi_author_probability == general.analyze(ONE).multi_author_probability


def test_a_note_without_a_title_is_known_by_its_call(general):
    analysis = general.analyze([f"{ONE[0]}[1]", *ONE[1:], f"[1] {TWO[2]}", f"2. {TWO[3]}"])
    assert analysis.paragraph_roles[-2:] == ["note", "prose"]
    with_call = general.analyze([f"{ONE[0]}[1]", *ONE[1:]])
    assert with_call.multi_author_probability == general.analyze(ONE).multi_author_probability


def test_the_unjudged_share_shows_a_passage_hidden_behind_a_citation(general):
    cited = f"{TWO[2]} (Example, 2010)"
    words = len(cited.split())
    share = words / (words + len(" ".join(ONE).split()))
    assert general.analyze([*ONE, cited]).unjudged_share == pytest.approx(share, abs=1e-4)
    assert (general.analyze(ONE).unjudged_share, general.analyze(ONE[0]).unjudged_share) == (0, 1)


def test_lookalike_letters_hide_nothing_and_are_reported(general):
    cyrillic = str.maketrans("aeop", "\u0430\u0435\u043e\u0440")
    disguised = general.analyze(
        [*TWO[:2], *(text.translate(cyrillic) for text in TWO[2:4]), TWO[4]]
    )
    assert disguised.change_probabilities == general.analyze(TWO).change_probabilities
    assert "in paragraph 3 and 1 more" in disguised.notices[0]
    assert not general.analyze([*ONE, ONE[0] + " It is 3 \u03bcm of TNF\u03b1."]).notices


def test_danish_is_not_english(general):
    danish = (
        "Jeg har altid haft lyst til at have bier, for det er en god ting at have i en by, og det "
        "er ikke svært at passe to stader på et tag, når man først er kommet i gang med det."
    )
    assert general.analyze([*ONE, danish]).paragraph_roles[-1] == "not-english"
    assert "not English" in general.analyze([danish, danish + " Ja."] * 2).reason


@pytest.mark.parametrize("joint", [" ", "\n"], ids=["unbroken", "a sentence to a line"])
def test_text_without_usable_paragraphs_is_judged(general, joint):
    def laid_out(paragraphs):
        return joint.join(s for text in paragraphs for s in sentences_in(text))

    one, two = (general.analyze(laid_out(text)) for text in (ONE, TWO))
    assert (one.verdict, two.verdict) == ("no-change-found", "style-change")
    assert all(map(ends_sentence, two.paragraphs))


def test_short_lines_are_taken_together_but_a_cover_sheet_is_not(general):
    lines = [line for text in ONE for line in textwrap.wrap(text, 60)]
    assert general.analyze(lines).unjudged_share == 0
    cover = ["Name of the student: Sam Example", "The title of the course: Bees and the city"] * 4
    assert judged(general.analyze([*cover, *ONE])) == ONE


@pytest.mark.parametrize(
    "sentences",
    [
        ["Mr. Example met Dr. J. Sample on p. 4, e.g. at noon.", "They left."],
        ["It was so.[4]", "It is not.\u00b2", "Or is it?", "yes.", "It costs 3.50 now."],
        ['"Why?" she asked.', 'He said "go."', "Smith et al. (2010) agree, etc.", "No stop"],
    ],
)
def test_sentences(sentences):
    assert sentences_in(" ".join(sentences)) == sentences


def test_a_line_ends_a_sentence_after_a_note_but_not_after_a_title():
    assert [ends_sentence(line) for line in ("It was so.[4]", "said to Mr.")] == [True, False]


def letters(text):
    return "".join(text.split())


@given(
    paragraphs=st.lists(
        st.sampled_from([*ONE, " ".join(TWO), "A title", "well-\nknown \u2014 so"])
        | st.text(st.characters(exclude_characters=">\ufeff"), max_size=40),
        min_size=1,
        max_size=6,
    ),
    width=st.sampled_from([None, 40, 72]),
    indent=st.sampled_from(["", "  ", "\t"]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\u2028"]),
    blanks=st.integers(1, 3),
    mark=st.sampled_from(["", "\ufeff"]),
)
def test_each_span_gives_its_paragraph_back(
    general, paragraphs, width, indent, newline, blanks, mark
):
    blocks = [
        textwrap.wrap(p, width, initial_indent=indent) if width else [indent + p]
        for p in paragraphs
    ]
    text = mark + (newline * blanks).join(map(newline.join, blocks))
    try:
        analysis = general.analyze(text)
    except DocumentError as error:
        assert "empty" in str(error) or "hard-wrapped" in str(error)  # noqa: PT017
        return
    spans = analysis.paragraph_spans
    assert [letters(text[start:end]) for start, end in spans] == list(
        map(letters, analysis.paragraphs)
    )
    assert all(one[1] <= other[0] for one, other in pairwise(spans))


def test_markdowns_spans_index_its_source():
    source = f"---\na: b\n---\n# Bees\n\n```\n{ONE[0][:30]}\n```\n\n> One *soft*\n> wrap.\n\n"
    source += f"- {ONE[0]}\n"
    document = parse("a.md", source.encode())
    assert document.text == source
    assert [source[start:end] for start, end in document.spans] == [
        "Bees",
        "One *soft*\n> wrap.",
        ONE[0],
    ]
