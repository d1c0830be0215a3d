"""The report on one document."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import pairwise
from typing import Any

import numpy as np
from markupsafe import Markup

from scd_ray.documents.document import Role
from scd_ray.features.normalization import normalized
from scd_ray.models.analysis import Analysis, Verdict, Verification
from scd_ray.models.model import Model
from scd_ray.report import charts, wording
from scd_ray.report.differences import LONGEST_SIDE, Contrast, contrast
from scd_ray.report.pages import render

_LONG = 40  # paragraphs


@dataclass(frozen=True)
class Context:
    """What is known of a document besides its analysis."""

    name: str
    student: str | None = None
    recorded_author: str | None = None
    verification: Verification | None = None
    overview: str | None = None  # a link back to it
    shared_with: Mapping[int, Sequence[str]] = field(default_factory=dict)  # by paragraph, from 0


def document_page(context: Context, analysis: Analysis, model: Model | None) -> str:
    """Without the model, the page has no map of the pairs and no false-alarm rate."""
    manifest, count = model.manifest if model else None, len(analysis.paragraphs)
    judged = analysis.verdict is not Verdict.INCONCLUSIVE
    prose = [at for at, role in enumerate(analysis.paragraph_roles) if role is Role.PROSE]
    charted, changes = judged and len(prose) > 1, _changes(analysis, prose)
    paragraphs = [
        {
            "text": " ".join(analysis.paragraphs[at].split()),
            "author": analysis.paragraph_authors[at],
            "role": wording.ROLE_NAMES.get(analysis.paragraph_roles[at]),
            "chance": analysis.change_probabilities[at - 1] if at else 0,
            "change": changes.get(at),
            "shared_with": context.shared_with.get(at),
        }
        for at in range(count)
    ]
    return render(
        "document.html",
        context=context,
        recipe=manifest.recipe if manifest else None,
        verdict=analysis.verdict,
        # The verdict holds none of the document's own text.
        sentence=Markup(wording.verdict_sentence(analysis, lambda n: f'<a href="#p{n}">{n}</a>')),
        summary=wording.summary_sentences(analysis, manifest),
        verification=context.verification and wording.verification_sentences(context.verification),
        judged=judged,
        paragraphs=paragraphs,
        left_out=count - len(prose),
        runs=wording.runs_of(analysis.paragraph_authors),
        colors=charts.author_colors(analysis.paragraph_authors),
        bars=charts.bars(analysis) if charted else [],
        ticks=charts.ticks(count),
        lanes=charts.lanes(analysis) if charted and count > _LONG else None,
        map=charts.heat_map(analysis, prose, model) if charted and model else None,
    )


def notebook_frame(analysis: Analysis) -> str:
    """Give the report in a frame, which keeps its styles and the notebook's apart."""
    page = document_page(Context("Analysis"), analysis, None)
    # In a frame with no address, a link to a paragraph would otherwise lead to the notebook.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    size = "width: 100%; height: 40rem; border: 0"
    return f'<iframe sandbox srcdoc="{escape(page)}" style="{size}"></iframe>'


def contrast_at(analysis: Analysis, start: int) -> Contrast:
    """Compare the prose of the two authors who meet where this paragraph starts, from 0."""
    prose = [at for at, role in enumerate(analysis.paragraph_roles) if role is Role.PROSE]
    return _contrast(analysis, _by_author(analysis, prose), start)


def _changes(analysis: Analysis, prose: list[int]) -> dict[int, dict[str, Any]]:
    """Describe the change before each paragraph that has one. Two authors are compared once."""
    authors, own = analysis.paragraph_authors, _by_author(analysis, prose)
    starts = [at + 1 for at, change in enumerate(analysis.changes) if change]
    first_met: dict[frozenset[int], int] = {}
    changes = {}
    for start, following in pairwise([*starts, -1]):
        first = first_met.setdefault(frozenset(authors[start - 1 : start + 1]), start)
        changes[start] = {
            "contrast": _contrast(analysis, own, start) if first == start else None,
            "first": first + 1,
            "next": following + 1,
        }
    return changes


def _by_author(analysis: Analysis, prose: list[int]) -> dict[int, list[int]]:
    own = defaultdict(list)
    for at in prose:
        own[analysis.paragraph_authors[at]].append(at)
    return own


def _contrast(analysis: Analysis, own: dict[int, list[int]], start: int) -> Contrast:
    def nearest(author: int, is_before: bool) -> list[str]:
        places = np.array(own[author], int)
        if analysis.paragraph_authors[start - 1] == analysis.paragraph_authors[start]:
            places = places[(places < start) == is_before]  # as a paper's model may have it
        texts, length = [], 0
        for at in places[np.argsort(np.abs(places - start), kind="stable")]:
            texts.append(normalized(analysis.paragraphs[at]))
            if (length := length + len(texts[-1])) >= LONGEST_SIDE:
                break
        return texts

    before, after = analysis.paragraph_authors[start - 1 : start + 1]
    return contrast(nearest(before, True), nearest(after, False))
