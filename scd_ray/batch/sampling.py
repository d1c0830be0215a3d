"""Read the prose of a sample of a corpus, for `adapt`."""

from functools import partial

import numpy as np

from scd_ray.batch.cluster import in_ray_job, map_on_ray
from scd_ray.documents.corpus import Corpus, Item
from scd_ray.errors import DocumentError
from scd_ray.models.selection import select_prose
from scd_ray.training.general.adaptation import MOST_DOCUMENTS, MOST_PARAGRAPHS, require_documents
from scd_ray.training.general.sources import Source

_BYTES_WORTH_RAY = 50_000_000
_PARTS = 16


def read_sample(
    corpus: Corpus, seed: int, workers: int | None, address: str | None
) -> list[Source]:
    items, _ = corpus.survey()
    require_documents(len(items))
    chosen = np.random.default_rng(seed).permutation(len(items))[:MOST_DOCUMENTS]
    items = [items[number] for number in sorted(chosen)]
    read = partial(_sources, corpus, MOST_PARAGRAPHS // len(items))
    if not (workers or address or in_ray_job() or sum(i.size for i in items) > _BYTES_WORTH_RAY):
        return read(items)
    step = len(items) // _PARTS + 1
    parts = [items[at : at + step] for at in range(0, len(items), step)]
    return [source for part in map_on_ray(read, parts, address, workers) for source in part]


def _sources(corpus: Corpus, longest: int, items: list[Item]) -> list[Source]:
    sources = []
    for item, row in corpus.with_rows(items):
        try:
            prose = select_prose(corpus.read(item, row)).prose
        except DocumentError:
            continue
        named = row and row.author not in (None, "")
        author = f"author {row.author}" if row and named else f"document {item.name}"
        sources.append(Source("", author, prose[:longest]))
    return sources
