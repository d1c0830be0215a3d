import json
from dataclasses import asdict
from pathlib import PurePath
from typing import Annotated

from typer import Argument, Option

from scd_ray.cli import options
from scd_ray.cli.console import say
from scd_ray.documents.document import Breaks, Document
from scd_ray.errors import DocumentError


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
    from scd_ray.report.terminal import show

    document, known = _read(file, paragraphs), {r: _read(r, paragraphs) for r in references or ()}
    loaded = load(model, false_alarm_rate=false_alarm_rate)
    analysis = loaded.analyze(document)
    verification = loaded.verify(document, known) if known else None
    if html:
        from scd_ray.report.document_page import Context, document_page
        from scd_ray.report.pages import save_page
        from scd_ray.storage import file_at

        context = Context(PurePath(file).name, None, document.recorded_author, verification)
        save_page(*file_at(html), document_page(context, analysis, loaded))
    if as_json:
        print(
            json.dumps(
                vars(analysis) | ({"verification": asdict(verification)} if verification else {})
            )
        )
    else:
        print(show(analysis, loaded.manifest, verification))
    if html:
        say(f"Wrote {html}")


def _read(file: str, paragraphs: Breaks) -> Document:
    from scd_ray.documents.formats import read

    try:
        return read(file, paragraphs)
    except DocumentError as error:
        raise DocumentError(f"{file}: {error}") from error
