"""The `overview` command."""

from typing import Annotated

from typer import Argument, Option

from scd_ray.cli.console import say, show

_SHOWN = 10


def overview(
    output: Annotated[str, Argument(help="A folder that predict wrote.")],
    html: Annotated[
        str | None,
        Option(
            metavar="PAGE", help="Where to write the page; by default overview.html in that folder."
        ),
    ] = None,
    reports: Annotated[
        int,
        Option(min=0, help="How many of the likeliest documents get a report, with their text."),
    ] = 20,
) -> None:
    """Rank a scored corpus on one HTML page, with links to reports on the likeliest documents."""
    from scd_ray.batch.names import OVERVIEW, RESULTS
    from scd_ray.batch.overview import write_overview
    from scd_ray.report.wording import percent
    from scd_ray.storage import file_at, folder_at

    results = folder_at(output.rstrip("/").removesuffix(RESULTS) or ".")
    folder, page = file_at(html) if html else (results, OVERVIEW)
    for row in write_overview(results, folder, page, reports)[:_SHOWN]:
        show(f"{percent(row.probability or 0):>5}  {row.verdict:16} {row.document}")
    say(f"Wrote {folder.address_of(page)}, which also lists the inconclusive and failed documents")
