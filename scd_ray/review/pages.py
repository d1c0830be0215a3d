"""Write a review: an overview, a report on each document, and a spreadsheet."""

from collections import Counter, defaultdict

from scd_ray.errors import UsageError
from scd_ray.models.analysis import Agreement, Verdict
from scd_ray.progress import Progress
from scd_ray.report.document_page import DocumentContext, document_page
from scd_ray.report.overview_page import NOT_READ, Copy, OverviewRow, SharedParagraph, overview_page
from scd_ray.report.pages import check_replaceable, delete_other_reports, report_name, save_page
from scd_ray.report.spreadsheet import HEADER, spreadsheet
from scd_ray.review.review import Review
from scd_ray.review.shared import Place
from scd_ray.storage import Folder, folder_at

INDEX = "index.html"
SPREADSHEET = "results.csv"


def check_output(folder: Folder, inputs: list[str]) -> None:
    """Refuse an output folder that holds an input, or a user's file that would be overwritten."""
    output = folder.address_of("")
    if any(folder_at(address).address_of("").startswith(output) for address in inputs):
        raise UsageError("the output must not hold the submissions; name a new folder")
    check_replaceable(folder, INDEX)
    header_line = '","'.join(HEADER).encode() + b'"\r\n'
    check_replaceable(folder, SPREADSHEET, mark=header_line)


def write_pages(review: Review, folder: Folder, progress: Progress) -> list[str]:
    """Write the reports, the overview and the spreadsheet, and return a summary's lines."""
    shared_with = _shared_with(review)
    count = len(review.submissions)
    rows = [_row(review, number, len(shared_with[number])) for number in range(count)]
    for done, (number, analysis) in enumerate(review.analyses.items()):
        progress("Writing", done, len(review.analyses))
        row = rows[number]
        context = DocumentContext(
            name=row.document,
            student=row.student,
            recorded_author=row.recorded_author,
            verification=review.verifications.get(number),
            overview=f"../{INDEX}",
            shared_with=shared_with[number],
        )
        save_page(folder, str(row.report), document_page(context, analysis, review.model))

    verdicts = Counter(row.verdict for row in rows)
    rate = review.model.point.false_alarm_rate
    shared = [_shared_paragraph(review, places, rows) for places in review.shared]
    overview = overview_page("Class overview", rows, verdicts, rate, review.remarks, shared=shared)
    save_page(folder, INDEX, overview)
    folder.write(SPREADSHEET, spreadsheet(rows))
    delete_other_reports(folder, {row.report for row in rows if row.report})
    return [
        _totals_sentence(review, verdicts),
        *review.remarks,
        f"Open {folder.address_of(INDEX)}; {SPREADSHEET} is beside it.",
    ]


def _shared_with(review: Review) -> dict[int, dict[int, list[str]]]:
    """Return, by submission and paragraph, the students of the other submissions that have it."""
    shared_with: dict[int, dict[int, list[str]]] = defaultdict(dict)
    for places in review.shared:
        numbers = {place.submission for place in places}
        for place in places:
            others = numbers - {place.submission}
            names = [review.submissions[number].student.name for number in others]
            shared_with[place.submission][place.paragraph] = names
    return shared_with


def _shared_paragraph(
    review: Review, places: list[Place], rows: list[OverviewRow]
) -> SharedParagraph:
    """Describe a shared paragraph for the overview, in the wording of its first copy."""
    copies = []
    for place in places:
        row = rows[place.submission]
        copies.append(Copy(str(row.student), f"{row.report}#p{place.paragraph + 1}"))
    first = places[0]
    return SharedParagraph(review.analyses[first.submission].paragraphs[first.paragraph], copies)


def _row(review: Review, number: int, shared_count: int) -> OverviewRow:
    """Make the overview's row for a submission, whether or not it could be read."""
    submission = review.submissions[number]
    analysis = review.analyses.get(number)
    fields = vars(analysis) if analysis else {"error": submission.error}
    row = OverviewRow.of(submission.title, fields)
    row.student = submission.student.name
    if submission.document:
        row.report = report_name(number, submission.name)  # a zip may hold two files of one name
        row.recorded_author = submission.document.recorded_author
    if shared_count:
        paragraphs = "paragraphs" if shared_count > 1 else "paragraph"
        row.notes.append(f"shares {shared_count:,} {paragraphs} with other submissions")
    if verification := review.verifications.get(number):
        row.earlier_work = str(verification.verdict)
        row.other_author_probability = verification.other_author_probability
        if verification.reason:
            row.notes.append(f"earlier work: {verification.reason}")
    return row


def _totals_sentence(review: Review, verdicts: Counter[str]) -> str:
    students = {submission.student for submission in review.submissions}
    totals = [
        f"{verdicts[Verdict.STYLE_CHANGE]:,} flagged",
        f"{verdicts[Verdict.INCONCLUSIVE]:,} inconclusive",
        f"{verdicts[NOT_READ]:,} not read",
    ]
    if review.verifications:
        agreements = Counter(verification.verdict for verification in review.verifications.values())
        totals.append(f"{agreements[Agreement.DIFFERS]:,} unlike earlier work")
    files = len(review.submissions)
    return f"{files:,} files from {len(students):,} students: {', '.join(totals)}."
