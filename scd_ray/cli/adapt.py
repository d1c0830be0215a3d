from typing import Annotated

from typer import Option

from scd_ray.cli import options
from scd_ray.cli.console import progress_display
from scd_ray.documents.document import Breaks
from scd_ray.report.text import harmless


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
    from scd_ray.batch.sampling import read_sample
    from scd_ray.documents.corpus import Corpus
    from scd_ray.documents.tables import Columns
    from scd_ray.models.folder import check_destination, read_model, save
    from scd_ray.storage import folder_at
    from scd_ray.training.general import adaptation

    base, folder = read_model(model), folder_at(output)
    adaptation.require_adaptable(base)
    corpus = Corpus.at(source, Columns(id_column, text_column, author_column), paragraphs)
    check_destination(folder, force)
    with progress_display() as progress:
        progress("Reading")
        sources = read_sample(corpus, seed or 0, workers, address)
        adapted = adaptation.adapt(base, sources, seed or 0, progress)
    save(adapted.manifest, adapted.files, folder)
    print(adapted.in_words())
    print(harmless(f"Saved {folder.address}; use it with --model."))
