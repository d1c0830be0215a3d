"""The `adapt` command."""

from typing import Annotated

from typer import Option

from scd_ray.cli import options
from scd_ray.cli.console import progress_display, show
from scd_ray.documents.document import Breaks


def adapt(
    sources: options.Documents,
    output: options.NewModel,
    model: Annotated[str, Option("--model", "-m", help="The model to start from.")] = "general",
    workers: options.Workers = None,
    address: options.Address = None,
    seed: options.Seed = None,
    paragraphs: options.Paragraphs = Breaks.AUTO,
    id_column: options.IdColumn = None,
    text_column: options.TextColumn = "text",
    author_column: options.AuthorColumn = "author",
    force: options.Force = False,
) -> None:
    """Make a model for your own genre, from unlabelled, mostly single-author documents."""
    from scd_ray.batch.adapting import adapt_to_corpus
    from scd_ray.batch.execution import RayOptions
    from scd_ray.documents.corpus import Corpus
    from scd_ray.documents.rows import Columns
    from scd_ray.models.folder import read_model
    from scd_ray.storage import folder_at

    base, folder, ray_options = read_model(model), folder_at(output), RayOptions(workers, address)
    corpus = Corpus.at(sources, Columns(id_column, text_column, author_column), paragraphs)
    with progress_display() as progress:
        adapted = adapt_to_corpus(base, corpus, folder, force, seed or 0, ray_options, progress)
    show(adapted.in_words(), f"Saved {folder.address}; use it with --model.")
