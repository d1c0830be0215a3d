"""The `explain` command."""

from typing import Annotated

from typer import Argument, Option

from scd_ray.cli import options
from scd_ray.cli.console import say
from scd_ray.documents.document import Breaks


def explain(
    file: Annotated[
        str, Argument(help="A text, Markdown, HTML, Word, OpenDocument, RTF, EPUB or PDF file.")
    ],
    model: options.Model = "general",
    references: Annotated[
        list[str] | None,
        Option("--reference", "-r", help="Earlier work by the same writer. May be repeated."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the analysis as JSON.")] = False,
    html: Annotated[
        str | None, Option(metavar="REPORT", help="Also write a report as one HTML page.")
    ] = None,
    false_alarm_rate: options.FalseAlarmRate = None,
    paragraphs: options.Paragraphs = Breaks.AUTO,
) -> None:
    """Look closely at one document."""
    from scd_ray.models.folder import load
    from scd_ray.report.explanation import Explanation

    loaded = load(model, false_alarm_rate=false_alarm_rate)
    explanation = Explanation.of(file, references or (), paragraphs, loaded)
    if html:
        explanation.save_html(html)
    print(explanation.as_json() if as_json else explanation.as_text())
    if html:
        say(f"Wrote {html}")
