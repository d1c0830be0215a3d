"""The overview of a scored corpus."""

from collections import Counter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from scd_ray.models.analysis import Verdict
from scd_ray.report.pages import render

_MOST_ROWS = 3000  # of each list; the results table holds the rest


def ranked(results: pa.Table, most: int) -> list[dict[str, Any]]:
    judged = results.filter(pc.not_equal(results["verdict"], str(Verdict.INCONCLUSIVE)))
    order = [("multi_author_probability", "descending"), ("document", "ascending")]
    return list(judged.sort_by(order)[:most].to_pylist())


def corpus_page(results: pa.Table, summary: dict[str, Any]) -> str:
    verdicts = Counter(results["verdict"].to_pylist())
    return render(
        "corpus.html",
        total=len(results),
        model=results["model"][0].as_py(),
        summary=summary,
        false_alarm_rate=summary.get("false_alarm_rate"),
        flagged=verdicts[Verdict.STYLE_CHANGE],
        clear=verdicts[Verdict.NO_CHANGE_FOUND],
        inconclusive=verdicts[Verdict.INCONCLUSIVE],
        failed=verdicts[None],
        rows=ranked(results, _MOST_ROWS),
        inconclusive_rows=results.filter(pc.is_valid(results["reason"]))[:_MOST_ROWS].to_pylist(),
        failed_rows=results.filter(pc.is_valid(results["error"]))[:_MOST_ROWS].to_pylist(),
    )
