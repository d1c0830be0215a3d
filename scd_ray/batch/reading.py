"""Read a corpus's documents in this process, for the commands that need them side by side."""

from collections.abc import Iterator

from scd_ray.batch.items import FileItem, Item, row_items
from scd_ray.batch.survey import Survey
from scd_ray.documents.corpus import Corpus
from scd_ray.documents.document import Document
from scd_ray.documents.formats import is_surely_a_table
from scd_ray.documents.rows import MissingColumnError
from scd_ray.errors import DocumentError, UsageError


def items_of(corpus: Corpus, survey: Survey) -> Iterator[Item]:
    """Yield the files by name, and then the tables' rows. A table that is damaged stops this."""
    for _, entries in survey.files():
        yield from map(FileItem, entries)
    for table in sorted(survey.tables):
        try:
            yield from row_items(corpus, table, lambda _: True)
        except DocumentError as error:
            is_no_table = isinstance(error, MissingColumnError) and not is_surely_a_table(table)
            if not is_no_table or corpus.is_named_alone(table):
                raise UsageError(f"{corpus.address_of(table)}: {error}") from error


def document_of(corpus: Corpus, item: Item) -> Document | DocumentError:
    try:
        return item.content(corpus)[1]()
    except DocumentError as error:
        return error
