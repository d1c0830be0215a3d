"""`review`, from a class's export to its pages in a browser."""

import csv
import random
from itertools import pairwise

import docx
import pytest
from support import ONE, TWO, jumbled, paragraph, run, saved, zipped

from scd_ray.cli import review as command
from scd_ray.errors import UsageError
from scd_ray.review import submissions
from scd_ray.review.students import Student, student_and_title

HEBREW = "\u05d3\u05e0\u05d4 \u05db\u05d4\u05df"
RECEIPT = "Name: Sam Example ({})\nAssignment: Essay\n\nSubmission Field:\n{}\n\nComments:\nNone.\n"
NO_TEXT = "There is no student submission text data for this assignment."


def essay(writer, length=6, seed=0, guest=()):
    """Return an essay by one writer, with someone else's paragraphs at the indices in `guest`."""
    rng = random.Random(f"{writer} {seed}")
    return "\n\n".join(
        jumbled(ONE, rng) if n in guest else paragraph(writer, rng) for n in range(length)
    )


def rows_in(folder):
    """Return the rows of a review's spreadsheet, by student."""
    with (folder / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    """Review a Moodle export with awkward names and files, and return the output folder."""
    folder = tmp_path_factory.mktemp("class")
    word = docx.Document()
    word.core_properties.author = "=Someone Else"
    for text in TWO:
        word.add_paragraph(text)
    files = {f"Student {n}": ("essay.txt", essay(n)) for n in range(30)} | {
        "Jos\u00e9 Example": ("essay.docx", saved(word)),
        f"\u202b{HEBREW}\u202c": ("essay.txt", essay(40, 24, guest=(10, 11, 12))),
        "Long Writer": ("book.txt", essay(41, 900, guest=range(300, 600))),
        "=cmd|x": ("<img src=x>.txt", essay(42)),
        "Photo Taker": ("essay.jpg", "x"),
        "Copier One": ("essay.txt", f"{essay(43)}\n\n{ONE[0]}"),
        "Copier Two": ("essay.txt", f"{ONE[0]} So.\n\n{essay(44)}"),
        "Climber": ("../../../../escaped.txt", essay(45)),
    }
    export = {
        f"{student}_{number}_assignsubmission_file_/{file}": content
        for number, (student, (file, content)) in enumerate(files.items())
    }
    (folder / "export.zip").write_bytes(zipped(export | {"__MACOSX/._x": "x"}))
    earlier = {f"Student {n}/old.txt": essay(n, 8, seed=1) for n in range(12)}
    earlier["Student 3/old.txt"] = essay(73, 8, seed=1)  # by another writer
    (folder / "earlier.zip").write_bytes(zipped(earlier | {"nobody_1_2_old.txt": essay(99)}))
    output = folder / "a/b/out"
    run("review", folder / "export.zip", "-r", folder / "earlier.zip", "-o", output, status=1)
    return output


def test_every_submission_is_in_the_spreadsheet_as_text(reviewed):
    rows = rows_in(reviewed)
    assert (reviewed / "results.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert len(rows) == 38
    assert {"'=cmd|x", HEBREW} < rows.keys()
    own = rows["Jos\u00e9 Example"]
    assert (own["verdict"], own["paragraphs_that_differ"]) == ("style-change", "\u00b6 3 to 4")
    assert own["recorded_author"] == "'=Someone Else"
    assert (rows["Photo Taker"]["verdict"], rows["Photo Taker"]["report"]) == ("not-read", "")
    earlier = [rows[f"Student {n}"]["earlier_work"] for n in (2, 3, 20)]
    assert earlier == ["consistent", "differs", "inconclusive"]
    written = {path.name for path in reviewed.parents[2].rglob("*") if path.is_file()}
    reports = {row["report"].removeprefix("reports/") for row in rows.values()} - {""}
    assert written == {"export.zip", "earlier.zip", "index.html", "results.csv", *reports}


def test_from_the_overview_to_a_report_and_back(reviewed, visit):
    page = visit(reviewed / "index.html")
    shown = page.locator("#documents tbody tr:visible .student")
    assert "set to suit this class" in page.inner_text("main")
    assert "nobody_1_2_old.txt" in page.inner_text("main")
    assert "Copier One, Copier Two" in page.inner_text(".shared")
    page.select_option("#filter", "not-read")
    assert shown.all_inner_texts() == ["Photo Taker"]
    page.select_option("#filter", "")
    page.click("th:has-text('Student') button")
    assert [name for name in shown.all_inner_texts() if "Student" in name] == [
        f"Student {n}" for n in range(30)
    ]
    page.fill("#search", "jose")
    assert shown.all_inner_texts() == ["Jos\u00e9 Example"]
    page.click("tr:visible .document a")
    assert page.inner_text("h1") == "Jos\u00e9 Example"
    page.click(".verdict a:has-text('3')")
    assert page.url.endswith("#p3")
    page.click("text=Back to the overview")
    assert page.inner_text("h1") == "Class overview"


@pytest.mark.parametrize("media", ["screen", "print"])
@pytest.mark.parametrize(
    ("student", "paragraphs"), [("Jos\u00e9 Example", 5), (HEBREW, 24), ("Long Writer", 900)]
)
def test_a_reports_numbers_stand_apart_on_a_phone_and_on_paper(
    reviewed, visit, student, paragraphs, media
):
    page = visit(reviewed / rows_in(reviewed)[student]["report"], 375 if media == "screen" else 700)
    page.emulate_media(media=media)
    assert (page.inner_text("h1"), page.locator(".paragraph").count()) == (student, paragraphs)
    for axis in page.locator(".axis").all():
        boxes = [number.bounding_box() for number in axis.locator("span").all()]
        assert len(boxes) > 1
        assert all(one["x"] + one["width"] + 3 < other["x"] for one, other in pairwise(boxes))
        assert max(box["height"] for box in boxes) < 25
    assert page.locator("#parts").count() == (paragraphs == 900)
    changes = [f"#{change.get_attribute('id')}" for change in page.locator(".change").all()]
    assert [link.get_attribute("href") for link in page.locator(".next").all()] == changes[1:] != []


@pytest.mark.parametrize(
    ("path", "name", "title"),
    [
        ("examplesam_123456_7890123_my_essay.docx", "examplesam", "my_essay.docx"),
        ("examplesam_LATE_123456_7890123_essay.pdf", "examplesam", "essay.pdf"),
        ("examplesam_123456_text.html", "examplesam", "text.html"),
        ("Sam Example_42_assignsubmission_file_essay.odt", "Sam Example", "essay.odt"),
        (
            "Sam Example_42_assignsubmission_onlinetext/onlinetext.html",
            "Sam Example",
            "onlinetext.html",
        ),
        ("Essay 1_sam_example_attempt_2026-10-01-09-30-00_e.docx", "sam_example", "e.docx"),
        ("Example, Sam/final/essay.txt", "Example, Sam", "final/essay.txt"),
        ("Sam Example/essay_2026_10_01.txt", "Sam Example", "essay_2026_10_01.txt"),
        ("Sam Example/essay_20261001_0930_b.txt", "Sam Example", "essay_20261001_0930_b.txt"),
        ("Sam Example.docx", "Sam Example", "Sam Example.docx"),
    ],
)
def test_students_are_known_from_the_names(path, name, title):
    student, found = student_and_title(path)
    assert (student.name, found) == (name, title)
    assert student.may_be(Student("S\u00e1m Example"))
    assert not student.may_be(Student("Pam Example"))


@pytest.mark.slow
def test_blackboards_receipts_give_names_and_typed_text(tmp_path):
    def attempt(user):
        return f"Essay_{user}_attempt_2026-10-01-09-30-00"

    files = {
        f"{attempt('a')}.txt": RECEIPT.format("a", NO_TEXT),
        f"{attempt('a')}_essay.txt": essay(1),
        f"{attempt('b')}.txt": RECEIPT.format("b", essay(2)).replace("Sam", "Pam"),
        f"{attempt('c')}.txt": RECEIPT.format("c", NO_TEXT).replace("Sam", "Cam"),
    }
    (tmp_path / "in.zip").write_bytes(zipped(files))
    run("review", tmp_path / "in.zip", "-o", tmp_path / "out", status=1)
    found = {
        name: (row["verdict"], row["notes"]) for name, row in rows_in(tmp_path / "out").items()
    }
    assert found == {
        "Sam Example": ("no-change-found", ""),
        "Pam Example": ("no-change-found", ""),
        "Cam Example": ("not-read", "nothing was handed in"),
    }


def typed_attempt(number):
    """Return Blackboard's export of an essay that Sam typed in for "Essay_<number>"."""
    name = f"Essay_{number}_sam_attempt_2026-10-01-09-30-00.txt"
    return {name: RECEIPT.format("sam", essay(1, seed=number))}


@pytest.mark.parametrize(
    ("now", "earlier"),
    [
        ({"sam/e.txt": essay(1), "pam/e.txt": essay(2)}, {"sam/pam.txt": essay(1, seed=1)}),
        (typed_attempt(2), typed_attempt(1)),
    ],
    ids=["one student's folder", "an underscore in the assignment's title"],
)
@pytest.mark.slow
def test_earlier_work_reaches_its_own_student(tmp_path, now, earlier):
    for name, files in (("now.zip", now), ("earlier.zip", earlier)):
        (tmp_path / name).write_bytes(zipped(files))
    run("review", tmp_path / "now.zip", "-r", tmp_path / "earlier.zip", "-o", tmp_path / "out")
    found = {
        name[:3].lower(): row["earlier_work"] for name, row in rows_in(tmp_path / "out").items()
    }
    assert found.pop("sam") == "consistent"
    assert set(found.values()) <= {"inconclusive"}


@pytest.mark.slow
def test_a_second_review_replaces_only_its_own_files(tmp_path):
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text(essay(1))
    run("review", tmp_path, "-o", tmp_path / "out")
    (tmp_path / "b.txt").unlink()
    run("review", tmp_path, "-o", tmp_path / "out")
    assert list(rows_in(tmp_path / "out")) == ["a"]
    assert len(list(tmp_path.glob("out/reports/*"))) == 1
    (tmp_path / "out/results.csv").write_text("My marks")
    refused = run("review", tmp_path, "-o", tmp_path / "out", status=2)
    assert "not written by scd-ray" in refused.stderr
    assert (tmp_path / "out/results.csv").read_text() == "My marks"


def test_a_zip_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    (tmp_path / "in.zip").write_bytes(zipped({"a.txt": " " * 2000}))
    monkeypatch.setattr(submissions, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(UsageError, match="2,000 bytes unpacked"):
        command.review(str(tmp_path / "in.zip"), str(tmp_path / "out"))
