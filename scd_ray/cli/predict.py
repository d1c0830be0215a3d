"""The `predict` command."""

from typing import Annotated

from typer import Exit, Option

from scd_ray.cli import options
from scd_ray.cli.console import progress_display, show_summary
from scd_ray.documents.document import Breaks


def predict(
    sources: options.Documents,
    output: Annotated[
        str, Option("--output", "-o", help="The folder for solutions and results.parquet.")
    ],
    model: options.Model = "general",
    workers: options.Workers = None,
    address: options.Address = None,
    false_alarm_rate: options.FalseAlarmRate = None,
    paragraphs: options.Paragraphs = Breaks.AUTO,
    id_column: options.IdColumn = None,
    text_column: options.TextColumn = "text",
    keep_columns: options.KeepColumns = None,
    table_only: Annotated[bool, Option("--table-only", help="Write no solution files.")] = False,
    retry_failed: options.RetryFailed = False,
    rescore: options.Rescore = False,
    max_failures: options.MaxFailures = None,
    input_moved: options.InputMoved = False,
    levels: Annotated[
        bool,
        Option(
            "--levels",
            help="Score each of PAN's levels apart, as its organisers lay them out. Implied by a "
            "model for each level.",
        ),
    ] = False,
) -> None:
    """Score a corpus. A second run scores only what is new or changed."""
    from scd_ray.batch.execution import RayOptions
    from scd_ray.batch.levels import RunAddresses, runs_by_level
    from scd_ray.batch.run import RunOptions, run
    from scd_ray.batch.scoring import Scoring
    from scd_ray.documents.corpus import Corpus
    from scd_ray.documents.rows import Columns
    from scd_ray.models.folder import read_model
    from scd_ray.storage import folder_at

    columns = Columns(id_column, text_column, kept=options.names_in(keep_columns))
    chosen = RunOptions(
        RayOptions(workers, address), not table_only, retry_failed, rescore, input_moved
    )
    needs_attention = False
    for asked in runs_by_level(RunAddresses(sources, output, model), levels):
        scoring = Scoring(read_model(asked.model, false_alarm_rate))
        corpus = Corpus.at(asked.inputs, columns, paragraphs)
        with progress_display() as progress:
            summary, failures = run(corpus, folder_at(asked.output), scoring, chosen, progress)
        show_summary(summary.lines(asked.output), failures)
        needs_attention |= summary.needs_attention(max_failures)
    raise Exit(int(needs_attention))
