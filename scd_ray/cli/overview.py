import json
from typing import Annotated

from typer import Argument, Option

from scd_ray.cli.console import say
from scd_ray.errors import UsageError
from scd_ray.report.text import harmless

_SHOWN = 10


def overview(
    output: Annotated[str, Argument(help="A folder that predict wrote.")],
    html: Annotated[
        str | None,
        Option(
            metavar="PAGE", help="Where to write the page; by default overview.html in that folder."
        ),
    ] = None,
) -> None:
    """Rank a scored corpus by probability, with its failures, on one HTML page."""
    import pyarrow as pa

    from scd_ray.batch.names import OVERVIEW, RESULTS, SUMMARY
    from scd_ray.batch.output import Output
    from scd_ray.report.corpus_page import corpus_page, ranked
    from scd_ray.report.pages import save_page
    from scd_ray.report.wording import percent
    from scd_ray.storage import folder_at

    folder = folder_at(output.removesuffix(RESULTS) or ".")
    results = pa.concat_tables(list(Output(folder).results()) or [pa.table({})])
    if not results:
        raise UsageError(
            f"there is no {RESULTS} in {folder.address}; name a folder that predict wrote"
        )
    page = html or folder.address_of(OVERVIEW)
    summary = json.loads(folder.read(SUMMARY)) if folder.entry(SUMMARY) else {}
    save_page(page, corpus_page(results, summary))
    for row in ranked(results, _SHOWN):
        print(
            harmless(
                f"{percent(row['multi_author_probability']):>5}  {row['verdict']:16} "
                f"{row['document']}"
            )
        )
    say(f"Wrote {page}, which lists the rest, with the inconclusive and failed documents")
