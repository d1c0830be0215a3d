"""The `review` command."""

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
    from scd_ray.review.run import run_review
    from scd_ray.storage import folder_at

    saved, folder = read_model(model, false_alarm_rate), folder_at(output)
    with progress_display() as progress:
        lines, failures = run_review(
            submissions, references or [], paragraphs, saved, folder, progress
        )
    show_summary(lines, failures)
    raise Exit(int(bool(failures)))
