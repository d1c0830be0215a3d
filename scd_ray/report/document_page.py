"""Build the HTML report on one document."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from scd_ray.arrays import Array
from scd_ray.documents.document import Role
from scd_ray.features.normalization import normalized
from scd_ray.models.analysis import Analysis, Verdict, Verification
from scd_ray.models.model import Model
from scd_ray.report import charts, wording
from scd_ray.report.differences import LONGEST_SIDE, Contrast, contrast
from scd_ray.report.pages import render

_LONG_DOCUMENT = 40  # paragraphs; a longer one also gets the chart of each author's parts


@dataclass(frozen=True)
class DocumentContext:
    """What is known of a document besides its analysis."""

    name: str
    student: str | None = None
    recorded_author: str | None = None
    verification: Verification | None = None
    overview: str | None = None  # a link back to the overview
    # By a paragraph's index, the students of the other submissions that have it too.
    shared_with: Mapping[int, Sequence[str]] = field(default_factory=dict)


class _Change(NamedTuple):
    """What the page says at a change of author. Paragraphs are numbered from 1."""

    contrast: Contrast | None  # None if the same two authors have met before
    compared_at: int  # the paragraph where they first meet
    next: int | None  # the paragraph of the next change


class _Paragraph(NamedTuple):
    """What the page shows of one paragraph."""

    text: str
    author: int
    role: str | None  # None for prose
    change_probability: float
    change: _Change | None
    shared_with: Sequence[str] | None


def document_page(context: DocumentContext, analysis: Analysis, model: Model | None) -> str:
    """Return the HTML report on a document.

    Without the model, the page has no heat map and does not give the false-alarm rate.
    """
    manifest = model.manifest if model else None
    count = len(analysis.paragraphs)
    prose = _prose_indices(analysis)
    is_judged = analysis.verdict is not Verdict.INCONCLUSIVE
    has_charts = is_judged and len(prose) > 1
    changes = describe_changes(analysis)
    paragraphs = [
        _Paragraph(
            text=" ".join(analysis.paragraphs[at].split()),
            author=analysis.paragraph_authors[at],
            role=wording.ROLE_NAMES.get(analysis.paragraph_roles[at]),
            change_probability=analysis.change_probabilities[at - 1] if at else 0,
            change=changes.get(at),
            shared_with=context.shared_with.get(at),
        )
        for at in range(count)
    ]
    return render(
        "document.html",
        context=context,
        recipe=manifest.recipe if manifest else None,
        verdict=analysis.verdict,
        # This needs no escaping, since the verdict holds none of the document's own text.
        sentence=Markup(wording.verdict_sentence(analysis, lambda n: f'<a href="#p{n}">{n}</a>')),
        summary=wording.summary_sentences(analysis, manifest),
        verification=context.verification and wording.verification_sentences(context.verification),
        judged=is_judged,
        paragraphs=paragraphs,
        left_out=count - len(prose),
        runs=wording.runs_by_level(analysis.paragraph_authors),
        colors=charts.author_colors(analysis.paragraph_authors),
        bars=charts.bars(analysis) if has_charts else [],
        ticks=charts.ticks(count),
        lane_chart=charts.lane_chart(analysis) if has_charts and count > _LONG_DOCUMENT else None,
        heat_map=charts.heat_map(analysis, prose, model) if has_charts and model else None,
    )


def notebook_frame(analysis: Analysis) -> str:
    """Return the report in an iframe, which keeps its styles and the notebook's apart."""
    page = document_page(DocumentContext("Analysis"), analysis, None)
    # In a frame with no address, a link to a paragraph would otherwise lead to the notebook.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    size = "width: 100%; height: 40rem; border: 0"
    return f'<iframe sandbox srcdoc="{escape(page)}" style="{size}"></iframe>'


def describe_changes(analysis: Analysis) -> dict[int, _Change]:
    """Describe each change, by the index of the paragraph after it.

    Two authors are compared only where they first meet.
    """
    prose_by_author = _prose_by_author(analysis)
    starts = [at + 1 for at, change in enumerate(analysis.changes) if change]
    first_meetings: dict[frozenset[int], int] = {}
    changes = {}
    for start, next_start in zip_longest(starts, starts[1:]):
        authors = frozenset(analysis.paragraph_authors[start - 1 : start + 1])
        first = first_meetings.setdefault(authors, start)
        changes[start] = _Change(
            contrast=_contrast(analysis, prose_by_author, start) if first == start else None,
            compared_at=first + 1,
            next=next_start + 1 if next_start else None,
        )
    return changes


def _prose_indices(analysis: Analysis) -> list[int]:
    return [at for at, role in enumerate(analysis.paragraph_roles) if role is Role.PROSE]


def _prose_by_author(analysis: Analysis) -> dict[int, list[int]]:
    indices = defaultdict(list)
    for at in _prose_indices(analysis):
        indices[analysis.paragraph_authors[at]].append(at)
    return indices


def _contrast(analysis: Analysis, prose_by_author: dict[int, list[int]], start: int) -> Contrast:
    """Compare the paragraphs of each of two authors that lie nearest to the change between them."""
    author_before, author_after = analysis.paragraph_authors[start - 1 : start + 1]
    before = np.array(prose_by_author[author_before], int)
    after = np.array(prose_by_author[author_after], int)
    if author_before == author_after:  # the papers' models may mark a change within one author
        before, after = before[before < start], after[after >= start]
    return contrast(_nearest(analysis, before, start), _nearest(analysis, after, start))


def _nearest(analysis: Analysis, indices: Array, start: int) -> list[str]:
    """Return the normalised paragraphs nearest to `start`, until they fill one side."""
    texts = []
    length = 0
    for at in indices[np.argsort(np.abs(indices - start), kind="stable")]:
        texts.append(normalized(analysis.paragraphs[at]))
        length += len(texts[-1])
        if length >= LONGEST_SIDE:
            break
    return texts
