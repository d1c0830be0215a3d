"""The question of `predict` and `add_analysis`: who wrote which paragraph?"""

from functools import partial

import pyarrow as pa

from scd_ray.batch.job import Answer, Answerer, Question
from scd_ray.documents.document import Document
from scd_ray.errors import DocumentError
from scd_ray.models.analysis import Verdict
from scd_ray.models.model import Model


class Scoring(Question):
    command = "predict"
    flag = Verdict.STYLE_CHANGE
    schema = pa.schema(
        {
            "verdict": pa.string(),
            "reason": pa.string(),
            "multi_author_probability": pa.float64(),
            "changes": pa.list_(pa.int8()),
            "change_probabilities": pa.list_(pa.float64()),
            "paragraph_authors": pa.list_(pa.int32()),
            "evidence": pa.list_(pa.string()),
            "paragraph_roles": pa.list_(pa.string()),
            "paragraph_spans": pa.list_(pa.list_(pa.int32())),
            "unjudged_share": pa.float64(),
            "notices": pa.list_(pa.string()),
        }
    )

    def start(self) -> Answerer:
        return partial(_analyze_each, self.model.start())


def _analyze_each(
    model: Model, cases: list[tuple[Document, str | None]]
) -> list[Answer | Exception]:
    """A document that the model refuses fails alone."""
    try:
        analyses = model.analyze_many(document for document, _ in cases)
        return [Answer(vars(analysis), analysis.solution()) for analysis in analyses]
    except DocumentError as error:
        if len(cases) == 1:
            return [error]
        half = len(cases) // 2
        return _analyze_each(model, cases[:half]) + _analyze_each(model, cases[half:])
