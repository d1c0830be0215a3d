from typing import Annotated

from typer import Argument, Exit, Option

from scd_ray.cli import options
from scd_ray.cli.console import progress_display, show_summary
from scd_ray.documents.document import Breaks


def review(
    submissions: Annotated[
        str, Argument(help="A folder or a zip, such as Canvas, Moodle or Blackboard exports.")
    ],
    output: Annotated[str, Option("--output", "-o", help="The folder for the pages.")],
    references: Annotated[
        list[str] | None,
        Option("--references", "-r", help="A folder or zip of earlier work. May be repeated."),
    ] = None,
    model: options.Model = "general",
    false_alarm_rate: options.FalseAlarmRate = None,
    paragraphs: options.Paragraphs = Breaks.AUTO,
) -> None:
    """Turn a class's submissions into an overview, a report on each, and a spreadsheet."""
    from scd_ray.models.folder import read_model
    from scd_ray.review.pages import check_output, write_pages
    from scd_ray.review.review import review_class
    from scd_ray.review.submissions import read_submissions
    from scd_ray.storage import folder_at

    saved, folder = read_model(model, false_alarm_rate), folder_at(output)
    check_output(folder, [submissions, *(references or ())])
    with progress_display() as progress:
        handed_in = read_submissions(submissions, folder, paragraphs, progress)
        students = {submission.student for submission in handed_in}
        earlier = [
            read_submissions(r, folder, paragraphs, progress, students) for r in references or ()
        ]
        found = review_class(handed_in, [s for work in earlier for s in work], saved, progress)
        lines = write_pages(found, folder, progress)
    failures = {s.name: s.error for s in handed_in if s.error}
    show_summary(lines, failures)
    raise Exit(int(bool(failures)))
