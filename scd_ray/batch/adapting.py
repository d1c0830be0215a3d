"""Adapt a model to a sample of a corpus, which is read on Ray if it is large."""

import heapq
import math
from functools import partial
from itertools import chain

from scd_ray.batch.execution import RayOptions
from scd_ray.batch.items import Item, RowItem
from scd_ray.batch.names import digest
from scd_ray.batch.reading import all_items, read_document
from scd_ray.cluster import map_on_ray
from scd_ray.documents.corpus import Corpus
from scd_ray.documents.document import Document
from scd_ray.models.folder import SavedModel
from scd_ray.models.general.model import start_general
from scd_ray.models.selection import select_prose
from scd_ray.progress import Progress
from scd_ray.storage import Folder
from scd_ray.training.general.adaptation import (
    MOST_DOCUMENTS,
    MOST_PARAGRAPHS,
    Adaptation,
    adapt,
    require_documents,
)
from scd_ray.training.general.sources import Source
from scd_ray.training.saving import check_destination, save

_BYTES_WORTH_RAY = 50_000_000
_RAY_TASKS = 16


def adapt_to_corpus(
    base: SavedModel,
    corpus: Corpus,
    output: Folder,
    overwrite: bool,
    seed: int,
    ray_options: RayOptions,
    progress: Progress,
) -> Adaptation:
    """Adapt the model to a sample of the corpus, and save the result."""
    start_general(base, "adapt")  # so that an unfit model fails before the corpus is read
    check_destination(output, overwrite)
    progress("Reading")
    adapted = adapt(base, _read_sample(corpus, seed, ray_options), seed, progress)
    save(adapted.manifest, adapted.files, output)
    return adapted


def _read_sample(corpus: Corpus, seed: int, ray_options: RayOptions) -> list[Source]:
    """Return the prose of a random sample of the documents, which `seed` determines."""
    items = heapq.nsmallest(
        MOST_DOCUMENTS, all_items(corpus), key=lambda item: digest(f"{seed} {item.name}")
    )
    require_documents(len(items))
    read = partial(_read_sources, corpus, MOST_PARAGRAPHS // len(items))
    is_large = sum(item.size for item in items) > _BYTES_WORTH_RAY
    if not (ray_options.asks_for_ray or is_large):
        return read(items)
    chunk_size = math.ceil(len(items) / _RAY_TASKS)
    chunks = [items[start : start + chunk_size] for start in range(0, len(items), chunk_size)]
    return list(
        chain.from_iterable(map_on_ray(read, chunks, ray_options.address, ray_options.workers))
    )


def _read_sources(corpus: Corpus, most_paragraphs: int, items: list[Item]) -> list[Source]:
    """Return the prose of those items that can be read and have enough of it to compare."""
    sources = []
    for item in items:
        document = read_document(corpus, item)
        if not isinstance(document, Document):
            continue
        [selection] = select_prose([document])
        if selection.is_comparable:
            # Only a column names an author here. A folder may as well stand for a course or a year.
            named = item.author if isinstance(item, RowItem) else None
            author = f"author {named}" if named else f"document {item.stem}"
            sources.append(Source("", author, selection.prose[:most_paragraphs]))
    return sources
