"""Lay out an evaluation as text for a terminal."""

from collections.abc import Iterator

from scd_ray.pan.evaluation import Evaluation


def format_evaluation(evaluation: Evaluation) -> Iterator[str]:
    """Yield the lines of a table of each task's scores, and then the official figures."""
    yield (
        f"{'':32}{'Documents':>10}{'Macro F1':>10}{'95% interval':>16}"
        f"{'Precision':>11}{'Recall':>8}{'Accuracy':>10}"
    )
    for result in evaluation.results:
        name = f"{result.level} {result.task}".strip()
        scores = result.scores
        low, high = result.interval
        yield (
            f"{name:32}{result.documents:10,}{scores.f1:10.3f}{low:10.3f}-{high:.3f}"
            f"{scores.precision:11.3f}{scores.recall:8.3f}{scores.accuracy:10.3f}"
        )
    yield ""
    for key, value in evaluation.official.items():
        yield f"{key}: {value}"
