from typing import Annotated

from typer import Option

from scd_ray.cli import options
from scd_ray.cli.console import progress_display
from scd_ray.documents.document import Breaks
from scd_ray.report.text import harmless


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
    from scd_ray.batch.execution import Where
    from scd_ray.batch.sampling import read_sample
    from scd_ray.documents.corpus import Corpus
    from scd_ray.documents.rows import Columns
    from scd_ray.models.folder import check_destination, read_model, save
    from scd_ray.models.general.model import start_general
    from scd_ray.storage import folder_at
    from scd_ray.training.general import adaptation

    base, folder = read_model(model), folder_at(output)
    start_general(base, "adapt")  # so that an unfit model fails before the corpus is read
    corpus = Corpus.at(sources, Columns(id_column, text_column, author_column), paragraphs)
    check_destination(folder, force)
    with progress_display() as progress:
        progress("Reading")
        sample = read_sample(corpus, seed or 0, Where(workers, address))
        adapted = adaptation.adapt(base, sample, seed or 0, progress)
    save(adapted.manifest, adapted.files, folder)
    print(adapted.in_words())
    print(harmless(f"Saved {folder.address}; use it with --model."))
