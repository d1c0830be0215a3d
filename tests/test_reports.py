"""`explain` and `overview`: the terminal's view, the HTML pages, and the habits that they show."""

import json
import random
import shutil
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES, ONE, TWO, paragraph, run

from scd_ray.report.charts import author_colors
from scd_ray.report.differences import contrast

MARKUP = "<script>document.title='run'</script><img src=http://127.0.0.1:9/x>\x1b[31m"


@pytest.mark.slow
def test_explain_prints_a_verdict_and_a_table_or_json(general):
    path = EXAMPLES / "two-authors.txt"
    lines = run("explain", path).stdout.splitlines()
    assert lines[0] == "Paragraphs 4 to 5 differ in style from the rest."
    changes = [line.split()[:2] for line in lines if " * " in line and "%" in line]
    assert changes == [["4", "2"], ["6", "1"]]  # the paragraph, and its author
    answer = json.loads(run("explain", path, "--json").stdout)
    assert answer == vars(general.analyze(path.read_text()))


def test_the_report_keeps_users_text_as_text(visit, tmp_path):
    path = tmp_path / "<b>\x1b[2J.txt"
    path.write_text(f"{MARKUP}\n\n{(EXAMPLES / 'two-authors.txt').read_text()}")
    result = run("explain", path, "--html", tmp_path / "r.html")
    assert "\x1b" not in result.stdout + result.stderr
    page = visit(tmp_path / "r.html")
    assert page.inner_text("h1").startswith("<b>")
    assert "<script>" in page.inner_text("#p1")
    assert page.locator(".change").count() == page.locator(".bar.placed").count() == 2
    assert page.locator("svg rect").count() == 5 * 5 + 1
    assert page.locator(".change mark").count() > 0
    assert page.pdf().startswith(b"%PDF")


def test_the_report_shows_every_paragraph_of_a_thesis_or_a_note(visit, tmp_path):
    rng = random.Random(0)
    writers = [4 if 500 < number < 520 else 3 for number in range(1000)]
    (tmp_path / "t.txt").write_text("\n".join(paragraph(writer, rng) for writer in writers))
    for source, count in ((tmp_path / "t.txt", 1000), (EXAMPLES / "too-short.txt", 1)):
        run("explain", source, "--html", tmp_path / "r.html")
        assert (tmp_path / "r.html").stat().st_size < 1_500_000
        assert visit(tmp_path / "r.html").locator(".paragraph").count() == count


@pytest.mark.slow
def test_a_report_replaces_no_other_file(tmp_path):
    (tmp_path / "essay.html").write_text("<p>mine</p>")
    run("explain", tmp_path / "essay.html", "--html", tmp_path / "essay.html", status=2)
    assert (tmp_path / "essay.html").read_text() == "<p>mine</p>"


def test_the_overview_links_to_reports_that_agree_with_their_rows(visit, tmp_path):
    source = shutil.copytree(EXAMPLES, tmp_path / "in")
    (source / "<img src=x>.txt").touch()
    rows = [{"id": "a row", "text": ONE[:3]}, {"id": "another row", "text": TWO[1:]}]
    (source / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    options = ("--false-alarm-rate", 0.01)
    run("predict", "-i", source, "-o", tmp_path / "out", *options, status=1)
    (source / "one-author.txt").write_text("Changed since.")
    run("overview", tmp_path / "out")
    page = visit(tmp_path / "out/overview.html")
    assert "--false-alarm-rate 0.01" in page.inner_text("code")
    assert "the file is empty" in page.inner_text("tr.not-read:has-text('<img src=x>.txt')")
    assert page.locator("a:has-text('one-author.txt')").count() == 0
    row = page.locator("tr:has-text('another row') td").all_inner_texts()
    assert row[3:] == ["2 to 3", "0%"]
    page.click("text=another row")
    assert f"several authors: {row[2]}." in page.inner_text(".verdict")
    assert "About 1 in 100" in page.inner_text(".verdict")
    assert page.inner_text("#p2 p") == TWO[2]


def test_each_figure_of_a_contrast_matches_a_count_by_eye():
    # 12 words in 3 sentences, with no comma and no long word. "Mr." ends no sentence.
    before = ["Mr. Day ran. We did not see him.[4]", "It is fine."]
    # 12 words in 1 sentence, with 4 commas and 7 words of eight letters or more.
    after = [
        "Nevertheless, television, newspapers, magazines, and "
        "libraries remain important to a civilised town"
    ]
    found = contrast(before * 5, after * 5)
    assert found.words_before == found.words_after == 60
    assert {difference.sentence for difference in found.differences} == {
        "Far more long words (eight letters or more) after the change: "
        "35 in 60 words, against 0 in 60 before.",
        "Far fewer short words (four letters or fewer) after the change: "
        "20 in 60 words, against 55 in 60 before.",
        "Far more commas after the change: 20 in 60 words, against 0 in 60 before.",
        "Far fewer personal pronouns after the change: 0 in 60 words, against 15 in 60 before.",
    }
    for difference in found.differences:
        for example in difference.examples:
            assert example.match in " ".join(before if example.side == "before" else after)


def test_sentence_lengths_are_counted_within_paragraphs():
    short, long = "The cat sat on it. " * 10, "the cat sat on it and " * 5 + "so"
    [difference] = contrast([short.strip()] * 4, [long] * 6).differences[-1:]
    expected = "Longer sentences after the change: 31 words on average, against 5 before."
    assert difference.sentence == expected


def test_one_use_against_none_is_no_habit():
    assert contrast(ONE, [*ONE[:-1], ONE[-1] + " So; there."]).differences == []


@given(st.lists(st.integers(1, 30), min_size=1, max_size=12))
def test_neighbouring_authors_never_share_a_colour(authors):
    colors = author_colors(authors)
    assert all(colors[a] != colors[b] for a, b in pairwise(authors) if a != b)


def test_an_analysis_shows_as_its_report_in_a_notebook(general, visit, tmp_path):
    (tmp_path / "n.html").write_text(general.analyze([MARKUP, *TWO])._repr_html_())
    frame = visit(tmp_path / "n.html", width=900).frame_locator("iframe")
    verdict = frame.locator(".verdict strong").inner_text()
    assert verdict == "Paragraphs 4 to 5 differ in style from the rest."


@pytest.mark.slow
def test_explain_sets_a_document_against_a_reference(tmp_path):
    rng = random.Random(0)
    (tmp_path / "now.txt").write_text("\n".join(ONE))
    (tmp_path / "then.txt").write_text("\n".join(paragraph(1, rng) for _ in range(8)))
    command = ("explain", tmp_path / "now.txt", "--reference", tmp_path / "then.txt")
    assert "differs in style from 1 earlier text" in run(*command).stdout
    assert json.loads(run(*command, "--json").stdout)["verification"]["verdict"] == "differs"
