from typing import Annotated

from typer import Exit, Option

from scd_ray.cli import options
from scd_ray.cli.console import progress_display
from scd_ray.documents.document import Breaks
from scd_ray.errors import UsageError
from scd_ray.report.text import harmless

_FAILURES_SHOWN = 10


def predict(
    source: options.Documents,
    output: Annotated[
        str, Option("--output", "-o", help="The folder for solutions and results.parquet.")
    ],
    model: options.Model = "general",
    workers: options.Workers = None,
    address: options.Address = None,
    false_alarm_rate: options.FalseAlarmRate = None,
    paragraphs: options.Paragraphs = Breaks.AUTO,
    id_column: options.IdColumn = "id",
    text_column: options.TextColumn = "text",
    table_only: Annotated[bool, Option("--table-only", help="Write no solution files.")] = False,
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Try unchanged failures again.")
    ] = False,
    input_moved: Annotated[
        bool, Option("--input-moved", help="The output's corpus is now at this input.")
    ] = False,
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
    from scd_ray.batch import predict as batch
    from scd_ray.documents.corpus import Corpus
    from scd_ray.documents.tables import Columns
    from scd_ray.models.folder import level_models, read_model
    from scd_ray.pan.editions import level_folders
    from scd_ray.storage import folder_at

    runs = [(source, output, model)]
    if (models := level_models(model)) or levels:
        found = level_folders(entry.name for entry in folder_at(source).entries())
        if not found:
            raise UsageError(
                f"{source} has no levels, such as easy/ or dataset1/; for one level, name its "
                f"own model"
            )
        if models and (lacking := found.keys() - models.keys()):
            raise UsageError(
                f"{model} has no model for {min(lacking)}, only for {', '.join(models)}"
            )
        runs = [
            (
                folder_at(source).address_of(folder),
                folder_at(output).address_of(level),
                models.get(level, model),
            )
            for level, folder in found.items()
        ]

    chosen = batch.Options(workers, address, not table_only, retry_failed, input_moved)
    new_failures = 0
    for documents, destination, name in runs:
        saved = read_model(name, false_alarm_rate)
        corpus = Corpus.at(documents, Columns(id_column, text_column), paragraphs)
        with progress_display() as progress:
            summary, failures = batch.predict(
                corpus, folder_at(destination), saved, chosen, progress
            )
        for row in failures[:_FAILURES_SHOWN].to_pylist():
            print(harmless(f"Failed: {row['document']}: {row['error']}"))
        for line in summary.lines(destination):
            print(harmless(line))
        new_failures += summary.new_failures
    raise Exit(int(new_failures > 0))
