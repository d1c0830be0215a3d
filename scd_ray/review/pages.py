"""Write a review: an overview, a report on each document, and a spreadsheet."""

from collections import Counter, defaultdict

from scd_ray.errors import UsageError
from scd_ray.models.analysis import Agreement, Verdict
from scd_ray.progress import Progress
from scd_ray.report.document_page import Context, document_page
from scd_ray.report.overview_page import NOT_READ, OverviewRow, SharedParagraph, overview_page
from scd_ray.report.pages import check_replaceable, delete_other_reports, report_name, save_page
from scd_ray.report.spreadsheet import HEADER, spreadsheet
from scd_ray.review.review import Review
from scd_ray.storage import Folder, folder_at

INDEX, SPREADSHEET = "index.html", "results.csv"


def check_output(folder: Folder, inputs: list[str]) -> None:
    if any(
        folder_at(address).address_of("").startswith(folder.address_of("")) for address in inputs
    ):
        raise UsageError("the output must not hold the submissions; name a new folder")
    check_replaceable(folder, INDEX)
    check_replaceable(folder, SPREADSHEET, '","'.join(HEADER).encode() + b'"\r\n')


def write_pages(review: Review, folder: Folder, progress: Progress) -> list[str]:
    """Give the lines that sum it up."""
    shared_with: dict[int, dict[int, list[str]]] = defaultdict(dict)
    for places in review.shared:
        for number, paragraph in places:
            others = {place.submission for place in places} - {number}
            shared_with[number][paragraph] = [review.submissions[n].student.name for n in others]
    rows = [
        _row(review, number, len(shared_with[number])) for number in range(len(review.submissions))
    ]
    for done, (number, analysis) in enumerate(review.analyses.items()):
        progress("Writing", done, len(review.analyses))
        row, verification = rows[number], review.verifications.get(number)
        context = Context(
            row.document,
            row.student,
            row.recorded_author,
            verification,
            f"../{INDEX}",
            shared_with[number],
        )
        save_page(folder, str(row.report), document_page(context, analysis, review.model))

    shared = [
        SharedParagraph(
            review.analyses[places[0].submission].paragraphs[places[0].paragraph],
            [
                (str(rows[n].student), f"{rows[n].report}#p{paragraph + 1}")
                for n, paragraph in places
            ],
        )
        for places in review.shared
    ]
    verdicts, rate = Counter(row.verdict for row in rows), review.model.point.false_alarm_rate
    save_page(
        folder,
        INDEX,
        overview_page("Class overview", rows, verdicts, rate, review.remarks, None, shared),
    )
    folder.write(SPREADSHEET, spreadsheet(rows))
    delete_other_reports(folder, {row.report for row in rows if row.report})
    differing = sum(found.verdict is Agreement.DIFFERS for found in review.verifications.values())
    return [
        f"{len(rows):,} files from {len({s.student for s in review.submissions}):,} students: "
        f"{verdicts[Verdict.STYLE_CHANGE]:,} flagged, "
        f"{verdicts[Verdict.INCONCLUSIVE]:,} inconclusive, "
        f"{verdicts[NOT_READ]:,} not read"
        + (f", {differing:,} unlike earlier work." if review.verifications else "."),
        *review.remarks,
        f"Open {folder.address_of(INDEX)}; {SPREADSHEET} is beside it.",
    ]


def _row(review: Review, number: int, shared: int) -> OverviewRow:
    submission, analysis = review.submissions[number], review.analyses.get(number)
    row = OverviewRow.of(
        submission.title, vars(analysis) if analysis else {"error": submission.error}
    )
    row.student = submission.student.name
    if submission.document:
        row.report = report_name(number, submission.name)  # a zip may hold two files of one name
        row.recorded_author = submission.document.recorded_author
    if shared:
        row.notes.append(f"shares {shared:,} paragraph{'s' * (shared > 1)} with other submissions")
    if found := review.verifications.get(number):
        row.earlier_work, row.other_author_probability = (
            str(found.verdict),
            found.other_author_probability,
        )
        row.notes += filter(None, [found.reason and f"earlier work: {found.reason}"])
    return row
