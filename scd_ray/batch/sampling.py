"""Read the prose of a sample of a corpus, for `adapt`."""

import heapq
from functools import partial

from scd_ray.batch.cluster import map_on_ray
from scd_ray.batch.execution import Where
from scd_ray.batch.items import Item, RowItem
from scd_ray.batch.names import digest
from scd_ray.batch.reading import document_of, items_of
from scd_ray.batch.survey import Survey
from scd_ray.documents.corpus import Corpus
from scd_ray.documents.document import Document
from scd_ray.models.selection import select_prose
from scd_ray.training.general.adaptation import MOST_DOCUMENTS, MOST_PARAGRAPHS, require_documents
from scd_ray.training.general.sources import Source

_BYTES_WORTH_RAY = 50_000_000
_PARTS = 16


def read_sample(corpus: Corpus, seed: int, where: Where) -> list[Source]:
    everything = items_of(corpus, Survey(corpus))
    items = heapq.nsmallest(MOST_DOCUMENTS, everything, lambda item: digest(f"{seed} {item.name}"))
    require_documents(len(items))
    read = partial(_sources, corpus, MOST_PARAGRAPHS // len(items))
    if not (where.workers or where.on_a_cluster or sum(i.size for i in items) > _BYTES_WORTH_RAY):
        return read(items)
    step = len(items) // _PARTS + 1
    parts = [items[at : at + step] for at in range(0, len(items), step)]
    return [
        source for part in map_on_ray(read, parts, where.address, where.workers) for source in part
    ]


def _sources(corpus: Corpus, longest: int, items: list[Item]) -> list[Source]:
    sources = []
    for item in items:
        document = document_of(corpus, item)
        if isinstance(document, Document) and (selection := select_prose(document)).is_comparable:
            # Only a column names an author here. A folder may as well stand for a course or a year.
            named = item.author if isinstance(item, RowItem) else None
            author = f"author {named}" if named else f"document {item.stem}"
            sources.append(Source("", author, selection.prose[:longest]))
    return sources
