"""The overview of an output of `predict`, with reports on its foremost documents."""

import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from typing import Any
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc

from scd_ray.batch.items import FileItem, Item, row_items
from scd_ray.batch.names import RESULTS, SUMMARY
from scd_ray.batch.output import Output
from scd_ray.documents.corpus import Corpus
from scd_ray.documents.document import Breaks, Document, Role
from scd_ray.documents.rows import Columns
from scd_ray.errors import ScdError, UsageError
from scd_ray.models.analysis import Analysis, Evidence, Verdict
from scd_ray.models.folder import DEFAULT, read_model
from scd_ray.report.document_page import Context, document_page
from scd_ray.report.overview_page import NOT_READ, OverviewRow, overview_page
from scd_ray.report.pages import check_replaceable, delete_other_reports, report_name, save_page
from scd_ray.storage import Entry, Folder

Result = dict[str, Any]  # a row of the results
_MOST_JUDGED, _MOST_OTHERS = 3000, 1000  # rows on the page; the results hold the rest


def write_overview(output: Folder, folder: Folder, page: str, reports: int) -> list[OverviewRow]:
    """Write the page and its reports into a folder. Give the judged rows, the likeliest first."""
    summary = json.loads(output.read(SUMMARY)) if output.entry(SUMMARY) else {}
    if summary.get("command", "predict") != "predict":
        raise UsageError(f"{output.address} holds the results of {summary['command']}, not predict")
    judged, others, verdicts = _foremost(Output(output))
    if not verdicts:
        raise UsageError(
            f"there is no {RESULTS} in {output.address}; name a folder that predict wrote"
        )
    check_replaceable(folder, page)
    rows = [OverviewRow.of(result["document"], result) for result in judged + others]
    remarks = list(_remarks(summary))
    try:
        for number, context, report in _reports(judged[:reports], summary, page):
            rows[number].report = report_name(judged[number]["file"], context.name)
            save_page(folder, report_name(judged[number]["file"], context.name), report)
    except (ScdError, FileNotFoundError) as error:
        remarks.append(f"Some reports could not be written: {error}.")
    rate = summary.get("false_alarm_rate")
    content = overview_page("Corpus overview", rows, verdicts, rate, remarks, _command(summary))
    save_page(folder, page, content)
    if folder.address == output.address:  # elsewhere, they may belong to another overview
        delete_other_reports(folder, [row.report for row in rows if row.report])
    return rows[: len(judged)]


def _foremost(output: Output) -> tuple[list[Result], list[Result], Counter[str]]:
    """Give the likeliest judged rows, the first of the others, and the count of each verdict."""
    judged: pa.Table | None = None
    others: list[Result] = []
    verdicts = Counter[str]()
    order = [("multi_author_probability", "descending"), ("document", "ascending")]
    for part in output.results():
        verdict = pc.fill_null(part["verdict"], NOT_READ)
        verdicts.update({c["values"]: c["counts"] for c in pc.value_counts(verdict).to_pylist()})
        is_judged = pc.invert(pc.is_in(verdict, pa.array([NOT_READ, str(Verdict.INCONCLUSIVE)])))
        others += part.filter(pc.invert(is_judged))[: _MOST_OTHERS - len(others)].to_pylist()
        tables = [*filter(None, [judged]), part.filter(is_judged).sort_by(order)[:_MOST_JUDGED]]
        judged = pa.concat_tables(tables, promote_options="permissive").sort_by(order)[
            :_MOST_JUDGED
        ]
    return judged.to_pylist() if judged else [], others, verdicts


def _remarks(summary: dict[str, Any]) -> Iterator[str]:
    if summary:
        moment = summary["finished_at"].replace("T", " at ").replace("Z", " UTC")
        yield f"The documents are in {summary['input']}."
        yield f"They were scored on {moment}, with the model {summary['model']}."
    if summary.get("files_not_read"):
        kinds = (
            f"{count:,} {ending}" for ending, count in sorted(summary["files_not_read"].items())
        )
        yield f"Files of other kinds were not read, and are not listed here: {', '.join(kinds)}."


def _command(summary: dict[str, Any]) -> str:
    """Give the call that repeats this run's settings."""
    words = ["scd-ray", "explain", "FILE", "--html", "report.html"]
    if (model := summary.get("model_address", summary.get("model", DEFAULT))) != DEFAULT:
        words += ["--model", model]
    if summary.get("false_alarm_rate"):
        words += ["--false-alarm-rate", str(summary["false_alarm_rate"])]
    if summary.get("paragraphs", Breaks.AUTO) != Breaks.AUTO:
        words += ["--paragraphs", summary["paragraphs"]]
    return shlex.join(words)


def _reports(
    results: list[Result], summary: dict[str, Any], page: str
) -> Iterator[tuple[int, Context, str]]:
    """A report shows its row's own answer, and only beside the very text that was scored."""
    if not results:
        return
    if "inputs" not in summary:
        raise UsageError("run predict on this output again first")
    saved = read_model(summary["model_address"], summary["false_alarm_rate"])
    if saved.fingerprint != summary["model_fingerprint"]:
        raise UsageError("the model has changed since the run")
    model, columns = saved.start(), Columns(summary["id_column"], summary["text_column"])
    corpus = Corpus.at(summary["inputs"], columns, Breaks(summary["paragraphs"]))
    missing = len(results)
    for number, item in _items(corpus, results):
        result = results[number]
        if not (document := _as_scored(corpus, item, result)):
            continue
        missing -= 1
        context = Context(
            result["document"], None, document.recorded_author, overview=f"../{quote(page)}"
        )
        yield number, context, document_page(context, _analysis(result, document.paragraphs), model)
    if missing:
        raise UsageError(f"{missing:,} of their documents changed since the run, or cannot be read")


def _as_scored(corpus: Corpus, item: Item, result: Result) -> Document | None:
    """Read a document again, if it is still the one that this row answers for."""
    with suppress(ScdError, OSError):
        version, read = item.content(corpus)
        if version == result["document_version"]:
            document = read()
            return document if document.spans == result["paragraph_spans"] else None
    return None


def _items(corpus: Corpus, results: list[Result]) -> Iterator[tuple[int, Item]]:
    """Find the documents of these rows, reading each table once and only as far as is needed."""
    tables: dict[str, dict[int, int]] = defaultdict(dict)
    for number, result in enumerate(results):
        if result["row"] is not None:
            tables[result["file"]][result["row"]] = number
        elif not result["unreadable"] and "\\udc" not in result["file"]:
            yield number, FileItem(Entry(result["file"], 0, ""))
    for table, wanted in tables.items():
        with suppress(ScdError, OSError):  # its documents are then counted as missing
            for item in row_items(corpus, table, lambda _: True, wanted.keys()):
                yield wanted[item.number], item


def _analysis(result: Result, paragraphs: list[str]) -> Analysis:
    stored: Result = result | {
        "paragraphs": paragraphs,
        "verdict": Verdict(result["verdict"]),
        "paragraph_roles": list(map(Role, result["paragraph_roles"])),
        "evidence": list(map(Evidence, result["evidence"])),
    }
    return Analysis(**{field.name: stored[field.name] for field in fields(Analysis)})
