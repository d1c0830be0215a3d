"""Read a corpus's documents without shards, for `adapt` and for the references of `verify`."""

from collections.abc import Iterator

from scd_ray.batch.corpus_listing import CorpusListing
from scd_ray.batch.items import FileItem, Item, row_items
from scd_ray.documents.corpus import Corpus
from scd_ray.documents.document import Document
from scd_ray.documents.formats import is_surely_a_table
from scd_ray.documents.rows import MissingColumnError
from scd_ray.errors import DocumentError, UsageError


def all_items(corpus: Corpus) -> Iterator[Item]:
    """Yield the files in order of name, and then the tables' rows.

    A damaged table raises UsageError. A file that turns out to be no table is skipped.
    """
    listing = CorpusListing(corpus)
    for _, entries in listing.files():
        yield from map(FileItem, entries)
    for table in sorted(listing.tables):
        try:
            yield from row_items(corpus, table)
        except DocumentError as error:
            is_no_table = isinstance(error, MissingColumnError) and not is_surely_a_table(table)
            if not is_no_table or corpus.is_named_alone(table):
                raise UsageError(f"{corpus.address_of(table)}: {error}") from error


def read_document(corpus: Corpus, item: Item) -> Document | DocumentError:
    """Return an item's document, or the error that says why it cannot be parsed."""
    try:
        return item.content(corpus).parse()
    except DocumentError as error:
        return error
