"""Define what `predict` and `add_analysis` compute for each document."""

from functools import partial

import pyarrow as pa

from scd_ray.batch.job import Answer, Answerer, Case, Question
from scd_ray.errors import DocumentError
from scd_ray.models.analysis import Verdict
from scd_ray.models.model import Model


class Scoring(Question):
    """Scoring asks where a document's style changes, and who wrote which paragraph."""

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
        """Load the model, and return the answerer that analyses documents with it."""
        return partial(_analyze_each, self.model.start())


def _analyze_each(model: Model, cases: list[Case]) -> list[Answer | Exception]:
    """Analyse the documents together, and return an answer or an error for each.

    If the model refuses one, the batch is halved until that document fails alone.
    """
    try:
        analyses = model.analyze_many(case.document for case in cases)
        return [Answer(vars(analysis), analysis.solution()) for analysis in analyses]
    except DocumentError as error:
        if len(cases) == 1:
            return [error]
        half = len(cases) // 2
        return _analyze_each(model, cases[:half]) + _analyze_each(model, cases[half:])
