from functools import partial
from typing import Annotated

from typer import Option

from scd_ray.cli import options
from scd_ray.cli.console import progress_display
from scd_ray.documents.document import Breaks
from scd_ray.report.text import harmless

_BYTES_WORTH_RAY = 50_000_000
_PARTS = 16


def adapt(
    source: options.Documents,
    output: options.NewModel,
    model: Annotated[str, Option("--model", "-m", help="The model to start from.")] = "general",
    workers: options.Workers = None,
    address: options.Address = None,
    seed: options.Seed = None,
    paragraphs: options.Paragraphs = Breaks.AUTO,
    id_column: options.IdColumn = "id",
    text_column: options.TextColumn = "text",
    author_column: Annotated[
        str, Option(help="A table's column of authors, used if it is there.")
    ] = "author",
    force: options.Force = False,
) -> None:
    """Make a model for your own genre, from unlabelled, mostly single-author documents."""
    from scd_ray.batch.cluster import in_ray_job, map_on_ray
    from scd_ray.documents.corpus import Corpus
    from scd_ray.documents.tables import Columns
    from scd_ray.models.folder import check_destination, read_model
    from scd_ray.storage import folder_at
    from scd_ray.training import adapt as adapting

    base, folder = read_model(model), folder_at(output)
    adapting.require_adaptable(base)
    corpus = Corpus.at(source, Columns(id_column, text_column, author_column), paragraphs)
    with progress_display() as progress:
        progress("Reading")
        items = adapting.sample_of(corpus, seed or 0)
        check_destination(folder, force)
        read = partial(adapting.read_part, corpus, len(items))
        if (
            workers
            or address
            or in_ray_job()
            or sum(item.size for item in items) > _BYTES_WORTH_RAY
        ):
            step = len(items) // _PARTS + 1
            parts = map_on_ray(
                read, [items[at : at + step] for at in range(0, len(items), step)], address, workers
            )
        else:
            parts = [read(items)]
        manifest, before, after = adapting.adapt(base, parts, seed or 0, folder, progress)

    data = manifest.training_data
    print(
        f"Used {data['documents']:,} of {len(items):,} documents, and measured on "
        f"{data['held_aside']:,} held aside:"
    )
    print(f"{'':10}{'ROC AUC':>9}{'Spliced, found':>17}{'As they are, flagged':>23}")
    for name, gain in (("before", before), ("adapted", after)):
        print(f"{name:10}{gain.auc:9.3f}{gain.found:17.0%}{gain.flagged:23.0%}")
    if share := data["estimated_multi_author_share"]:
        print(
            f"About {share:.0%} of the documents look multi-author; the threshold allows for them."
        )
    if not data["retrained"]:
        print("Training gained nothing here, so the network is unchanged and only recalibrated.")
    print(harmless(f"Saved {folder.address}; use it with --model."))
