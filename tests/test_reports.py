import json
import random
import shutil

import pytest
from playwright.sync_api import sync_playwright
from support import EXAMPLES, paragraph, run

from scd_ray.report.habits import contrast

MARKUP = "<script>document.title='run'</script><img src=http://127.0.0.1:9/x>\x1b[31m"


@pytest.fixture(scope="module")
def visit():
    """Opens a page on a phone's screen, and checks that it fits and asks for nothing."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def visit(path):
            page, requests, messages = (
                browser.new_page(viewport={"width": 375, "height": 700}),
                [],
                [],
            )
            page.on("request", lambda request: requests.append(request.url))
            page.on("console", lambda message: messages.append(message.text))
            page.goto(path.as_uri())
            assert (requests, messages) == ([path.as_uri()], [])
            assert page.locator("script, img").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= 375
            return page

        yield visit


def test_the_terminal_and_json(general):
    path = EXAMPLES / "two-authors.txt"
    lines = run("explain", path).stdout.splitlines()
    assert lines[0] == "Paragraphs 4 to 5 differ in style from the rest."
    assert [line.split()[:2] for line in lines if " * " in line and "%" in line] == [
        ["4", "2"],
        ["6", "1"],
    ]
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


def test_a_thesis_and_an_inconclusive_note(visit, tmp_path):
    rng = random.Random(0)
    (tmp_path / "t.txt").write_text(
        "\n".join(paragraph(3 + (500 < n < 520), rng) for n in range(1000))
    )
    for source, count in ((tmp_path / "t.txt", 1000), (EXAMPLES / "too-short.txt", 1)):
        run("explain", source, "--html", tmp_path / "r.html")
        assert (tmp_path / "r.html").stat().st_size < 1_500_000
        assert visit(tmp_path / "r.html").locator(".paragraph").count() == count


def test_a_report_replaces_no_other_file(tmp_path):
    (tmp_path / "essay.html").write_text("<p>mine</p>")
    run("explain", tmp_path / "essay.html", "--html", tmp_path / "essay.html", status=2)
    assert (tmp_path / "essay.html").read_text() == "<p>mine</p>"


def test_the_overview(visit, tmp_path):
    source = shutil.copytree(EXAMPLES, tmp_path / "in")
    (source / "<img src=x>.txt").touch()
    run("predict", "-i", source, "-o", tmp_path / "out", status=1)
    run("overview", tmp_path / "out")
    page = visit(tmp_path / "out/overview.html")
    verdicts = page.locator("#ranked td:nth-child(4)").all_inner_texts()
    assert verdicts == ["style change"] * 2 + ["no change found"] * 2
    assert page.locator("#failed + table td").all_inner_texts() == [
        "<img src=x>.txt",
        "the file is empty",
    ]


def test_habits_are_counted():
    found = contrast(
        ["I don't know. I can't say. It isn't so."],
        ["One thing; another; a third; the last of them."],
    )
    assert {d.habit: (d.before, d.after) for d in found.differences} == {
        "Contractions": (3, 0),
        "I, me, my": (2, 0),
        "Semicolons": (0, 3),
    }
    assert (found.words, found.sentence_lengths) == ((9, 9), (3, 9))
