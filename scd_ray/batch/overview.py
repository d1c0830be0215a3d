"""Write the overview page of an output of `predict`, with reports on its likeliest documents."""

import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from typing import Any, NamedTuple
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
from scd_ray.report.document_page import DocumentContext, document_page
from scd_ray.report.overview_page import NOT_READ, OverviewRow, overview_page
from scd_ray.report.pages import check_replaceable, delete_other_reports, report_name, save_page
from scd_ray.storage import Entry, Folder

Result = dict[str, Any]  # a row of the results
# The page shows at most this many rows. The results hold the rest.
_MOST_JUDGED = 3000
_MOST_OTHERS = 1000
_LIKELIEST_FIRST = [("multi_author_probability", "descending"), ("document", "ascending")]


class _Selection(NamedTuple):
    """A selection holds the rows that the page shows, and counts of all the rows."""

    judged: list[Result]  # the likeliest to have several authors first
    others: list[Result]  # inconclusive or failed
    verdict_counts: Counter[str]


def write_overview(output: Folder, folder: Folder, page: str, reports: int) -> list[OverviewRow]:
    """Write the overview of `output` into `folder`, and return its judged rows, likeliest first.

    `page` is the name of the page's file. The first `reports` documents each get a report.
    """
    summary = json.loads(output.read(SUMMARY)) if output.entry(SUMMARY) else {}
    if summary.get("command", "predict") != "predict":
        raise UsageError(f"{output.address} holds the results of {summary['command']}, not predict")
    selection = _select_rows(Output(output))
    judged = selection.judged
    if not selection.verdict_counts:
        raise UsageError(
            f"there is no {RESULTS} in {output.address}; name a folder that predict wrote"
        )
    check_replaceable(folder, page)
    rows = [OverviewRow.of(result["document"], result) for result in judged + selection.others]
    remarks = list(_remarks(summary))
    try:
        for number, report in _make_reports(judged[:reports], summary, page):
            name = report_name(judged[number]["file"], judged[number]["document"])
            rows[number].report = name
            save_page(folder, name, report)
    except (ScdError, FileNotFoundError) as error:
        remarks.append(f"Some reports could not be written: {error}.")
    rate = summary.get("false_alarm_rate")
    content = overview_page(
        "Corpus overview", rows, selection.verdict_counts, rate, remarks, _explain_command(summary)
    )
    save_page(folder, page, content)
    if folder.address == output.address:  # elsewhere, they may belong to another overview
        delete_other_reports(folder, [row.report for row in rows if row.report])
    return rows[: len(judged)]


def _select_rows(output: Output) -> _Selection:
    """Choose the rows for the page, holding only one part of the results at a time."""
    likeliest: pa.Table | None = None
    others: list[Result] = []
    verdict_counts = Counter[str]()
    for part in output.read_parts():
        verdicts = pc.fill_null(part["verdict"], NOT_READ)
        for pair in pc.value_counts(verdicts).to_pylist():
            verdict_counts[pair["values"]] += pair["counts"]
        is_other = pc.is_in(verdicts, pa.array([NOT_READ, str(Verdict.INCONCLUSIVE)]))
        others += part.filter(is_other)[: _MOST_OTHERS - len(others)].to_pylist()
        judged = part.filter(pc.invert(is_other)).sort_by(_LIKELIEST_FIRST)[:_MOST_JUDGED]
        if likeliest:
            judged = pa.concat_tables([likeliest, judged], promote_options="permissive")
        likeliest = judged.sort_by(_LIKELIEST_FIRST)[:_MOST_JUDGED]
    return _Selection(likeliest.to_pylist() if likeliest else [], others, verdict_counts)


def _remarks(summary: dict[str, Any]) -> Iterator[str]:
    """Yield the sentences that tell a reader of the page what was scored, when and how."""
    if summary:
        moment = summary["finished_at"].replace("T", " at ").replace("Z", " UTC")
        yield f"The documents are in {summary['input']}."
        yield f"They were scored on {moment}, with the model {summary['model']}."
    if summary.get("files_not_read"):
        kinds = (
            f"{count:,} {ending}" for ending, count in sorted(summary["files_not_read"].items())
        )
        yield f"Files of other kinds were not read, and are not listed here: {', '.join(kinds)}."


def _explain_command(summary: dict[str, Any]) -> str:
    """Return the `explain` command that would analyse a file with this run's settings."""
    words = ["scd-ray", "explain", "FILE", "--html", "report.html"]
    if (model := summary.get("model_address", summary.get("model", DEFAULT))) != DEFAULT:
        words += ["--model", model]
    if summary.get("false_alarm_rate"):
        words += ["--false-alarm-rate", str(summary["false_alarm_rate"])]
    if summary.get("paragraphs", Breaks.AUTO) != Breaks.AUTO:
        words += ["--paragraphs", summary["paragraphs"]]
    return shlex.join(words)


def _make_reports(
    results: list[Result], summary: dict[str, Any], page: str
) -> Iterator[tuple[int, str]]:
    """Yield the HTML report on each result, with the result's index in the list.

    A report shows its row's stored answer, and only beside the very text that was scored. If any
    document has changed or is missing, this raises UsageError after the last report.
    """
    if not results:
        return
    if "inputs" not in summary:
        raise UsageError("run predict on this output again first")
    saved = read_model(summary["model_address"], summary["false_alarm_rate"])
    if saved.fingerprint != summary["model_fingerprint"]:
        raise UsageError("the model has changed since the run")
    model = saved.start()
    columns = Columns(summary["id_column"], summary["text_column"])
    corpus = Corpus.at(summary["inputs"], columns, Breaks(summary["paragraphs"]))
    missing = len(results)
    for number, item in _find_items(corpus, results):
        result = results[number]
        if not (document := _document_as_scored(corpus, item, result)):
            continue
        missing -= 1
        context = DocumentContext(
            result["document"],
            recorded_author=document.recorded_author,
            overview=f"../{quote(page)}",
        )
        yield number, document_page(context, _stored_analysis(result, document.paragraphs), model)
    if missing:
        raise UsageError(f"{missing:,} of their documents changed since the run, or cannot be read")


def _document_as_scored(corpus: Corpus, item: Item, result: Result) -> Document | None:
    """Read a document again, if it is still the one that this row answers for."""
    with suppress(ScdError, OSError):
        content = item.content(corpus)
        if content.version == result["document_version"]:
            document = content.parse()
            return document if document.spans == result["paragraph_spans"] else None
    return None


def _find_items(corpus: Corpus, results: list[Result]) -> Iterator[tuple[int, Item]]:
    """Yield each result's index with its item, reading each table once and only as needed."""
    tables: dict[str, dict[int, int]] = defaultdict(dict)
    for number, result in enumerate(results):
        if result["row"] is not None:
            tables[result["file"]][result["row"]] = number
        # A name that is not UTF-8 is stored with escapes, and no file has the escaped name.
        elif not result["unreadable"] and "\\udc" not in result["file"]:
            yield number, FileItem(Entry(result["file"], 0, ""))
    for table, wanted in tables.items():
        with suppress(ScdError, OSError):  # its documents are then counted as missing
            for item in row_items(corpus, table, numbers=wanted.keys()):
                yield wanted[item.number], item


def _stored_analysis(result: Result, paragraphs: list[str]) -> Analysis:
    """Rebuild a document's analysis from its row of the results and its paragraphs."""
    stored: Result = result | {
        "paragraphs": paragraphs,
        "verdict": Verdict(result["verdict"]),
        "paragraph_roles": list(map(Role, result["paragraph_roles"])),
        "evidence": list(map(Evidence, result["evidence"])),
    }
    return Analysis(**{field.name: stored[field.name] for field in fields(Analysis)})
