"""Read the prose of a sample of a corpus, for `adapt`."""

import heapq
import math
from functools import partial
from itertools import chain

from scd_ray.batch.cluster import map_on_ray
from scd_ray.batch.execution import Where
from scd_ray.batch.items import Item, RowItem
from scd_ray.batch.names import digest
from scd_ray.batch.reading import all_items, read_document
from scd_ray.documents.corpus import Corpus
from scd_ray.documents.document import Document
from scd_ray.models.selection import select_prose
from scd_ray.training.general.adaptation import MOST_DOCUMENTS, MOST_PARAGRAPHS, require_documents
from scd_ray.training.general.sources import Source

_BYTES_WORTH_RAY = 50_000_000
_RAY_TASKS = 16


def read_sample(corpus: Corpus, seed: int, where: Where) -> list[Source]:
    """Return the prose of a random sample of the documents, which `seed` determines."""
    items = heapq.nsmallest(
        MOST_DOCUMENTS, all_items(corpus), key=lambda item: digest(f"{seed} {item.name}")
    )
    require_documents(len(items))
    read = partial(_read_sources, corpus, MOST_PARAGRAPHS // len(items))
    is_large = sum(item.size for item in items) > _BYTES_WORTH_RAY
    if not (where.asks_for_ray or is_large):
        return read(items)
    chunk_size = math.ceil(len(items) / _RAY_TASKS)
    chunks = [items[start : start + chunk_size] for start in range(0, len(items), chunk_size)]
    return list(chain.from_iterable(map_on_ray(read, chunks, where.address, where.workers)))


def _read_sources(corpus: Corpus, most_paragraphs: int, items: list[Item]) -> list[Source]:
    """Return the prose of those items that can be read and have enough of it to compare."""
    sources = []
    for item in items:
        document = read_document(corpus, item)
        if isinstance(document, Document) and (selection := select_prose(document)).is_comparable:
            # Only a column names an author here. A folder may as well stand for a course or a year.
            named = item.author if isinstance(item, RowItem) else None
            author = f"author {named}" if named else f"document {item.stem}"
            sources.append(Source("", author, selection.prose[:most_paragraphs]))
    return sources
