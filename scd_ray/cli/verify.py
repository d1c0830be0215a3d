"""The `verify` command."""

from typing import Annotated

from typer import Exit, Option

from scd_ray.cli import options
from scd_ray.cli.console import progress_display, show_summary
from scd_ray.documents.document import Breaks


def verify(
    sources: options.Documents,
    references: Annotated[
        list[str],
        Option("--references", "-r", help="The writers' earlier work, laid out like the input."),
    ],
    output: Annotated[str, Option("--output", "-o", help="The folder for results.parquet.")],
    model: options.Model = "general",
    author_column: options.AuthorColumn = "author",
    workers: options.Workers = None,
    address: options.Address = None,
    false_alarm_rate: options.FalseAlarmRate = None,
    paragraphs: options.Paragraphs = Breaks.AUTO,
    id_column: options.IdColumn = None,
    text_column: options.TextColumn = "text",
    keep_columns: options.KeepColumns = None,
    retry_failed: options.RetryFailed = False,
    rescore: options.Rescore = False,
    max_failures: options.MaxFailures = None,
    input_moved: options.InputMoved = False,
) -> None:
    """Set each document against its supposed writer's earlier work.

    The writer is the name of the document's first subfolder, or is in a table's column.
    """
    from scd_ray.batch.execution import RayOptions
    from scd_ray.batch.run import RunOptions, run
    from scd_ray.batch.verifying import Verifying
    from scd_ray.documents.corpus import Corpus
    from scd_ray.documents.rows import Columns
    from scd_ray.models.folder import read_model
    from scd_ray.storage import folder_at

    known = Corpus.at(references, Columns(None, text_column, author_column), paragraphs)
    verifying = Verifying.against(known, read_model(model, false_alarm_rate))
    columns = Columns(id_column, text_column, author_column, options.names_in(keep_columns))
    corpus = Corpus.at(sources, columns, paragraphs)
    chosen = RunOptions(RayOptions(workers, address), False, retry_failed, rescore, input_moved)
    with progress_display() as progress:
        summary, failures = run(corpus, folder_at(output), verifying, chosen, progress)
    show_summary(summary.lines(output), failures)
    raise Exit(int(summary.needs_attention(max_failures)))
