import json
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from scd_ray.cli import options
from scd_ray.cli.console import say
from scd_ray.documents.document import Breaks
from scd_ray.errors import DocumentError


def explain(
    file: Annotated[
        str, Argument(help="A text, Markdown, HTML, Word, OpenDocument, RTF, EPUB or PDF file.")
    ],
    model: options.Model = "general",
    as_json: Annotated[bool, Option("--json", help="Print the analysis as JSON.")] = False,
    html: Annotated[
        str | None, Option(metavar="REPORT", help="Also write a report as one HTML page.")
    ] = None,
    false_alarm_rate: options.FalseAlarmRate = None,
    paragraphs: options.Paragraphs = Breaks.AUTO,
) -> None:
    """Look closely at one document."""
    from scd_ray.documents.formats import read
    from scd_ray.models.folder import load
    from scd_ray.report.terminal import show

    try:
        document = read(file, paragraphs)
        loaded = load(model, false_alarm_rate=false_alarm_rate)
        analysis = loaded.analyze(document)
    except DocumentError as error:
        raise DocumentError(f"{file}: {error}") from error
    if html:
        from scd_ray.report.document_page import document_page
        from scd_ray.report.pages import save_page

        save_page(html, document_page(file, analysis, loaded))
    print(json.dumps(asdict(analysis)) if as_json else show(analysis, loaded.manifest))
    if html:
        say(f"Wrote {html}")
