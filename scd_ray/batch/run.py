"""One run of `predict` or `verify`, from listing the corpus to the summary.

The driver lists names, hands out shards and adds up counts. It scores nothing, and reads at most a
table's first rows, to refuse a wrong or empty input.
"""

import json
import os
import time
import uuid
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from itertools import islice

import pyarrow as pa

import scd_ray
from scd_ray.batch.commit import FAILURES_SHOWN
from scd_ray.batch.execution import Execution, Where
from scd_ray.batch.job import Job, Question
from scd_ray.batch.migration import divide_further, migrate_format_1
from scd_ray.batch.names import PART, RUNS, SUMMARY
from scd_ray.batch.output import FORMAT, LOCK, Output, State, part_name
from scd_ray.batch.results import (
    conformed,
    results_schema,
    schema_from_text,
    schema_to_text,
    unified,
)
from scd_ray.batch.sharding import OutputListing, shards_with_records, wanted_shard_counts
from scd_ray.batch.shards import Record, Shard, Task
from scd_ray.batch.summary import Summary
from scd_ray.batch.survey import Survey
from scd_ray.batch.versions import analysis_version
from scd_ray.documents.corpus import Corpus
from scd_ray.documents.formats import ending_of
from scd_ray.documents.rows import MissingColumnError
from scd_ray.documents.tables import rows_of
from scd_ray.errors import DocumentError, StorageError, UsageError
from scd_ray.models.folder import SHIPPED
from scd_ray.progress import Progress, silent
from scd_ray.storage import Folder, LocalFolder, folder_at

_GROWTH = 4  # stored shards are divided further once this many times as many are wanted
_UNCHANGED_COST = 0.05  # of looking at a document again, against scoring it


@dataclass(frozen=True)
class Options:
    where: Where = field(default_factory=Where)
    solutions: bool = True
    retry_failed: bool = False
    rescore: bool = False
    input_moved: bool = False


def run(
    corpus: Corpus,
    folder: Folder,
    question: Question,
    options: Options,
    progress: Progress = silent,
) -> tuple[Summary, dict[str, str]]:
    """Answer for what is new. Give the summary, and some of the failures to report."""
    started, output = time.monotonic(), Output(folder)
    if any(source.address == folder.address for source in corpus.inputs):
        raise UsageError("the output must not be the input; a subfolder of it will do")
    if isinstance(folder, LocalFolder) and os.path.isfile(folder.address):
        raise UsageError(f"the output {folder.address} is a file; name a folder")
    progress("Listing")
    survey = Survey(corpus, folder)
    if not _state_of(output, corpus, question, options.input_moved).shard_counts:
        _check_a_lone_table(corpus, survey)

    with folder.lock(LOCK) as check_lock:
        state = _state_of(output, corpus, question, options.input_moved)
        layout, name = "files" if options.solutions else "table", uuid.uuid4().hex[:12]
        state.unfinished_runs.append(name)
        job = Job(
            corpus,
            output,
            question,
            f"{question.version}-{analysis_version()}-{corpus.breaks}-{layout}",
            name,
            tuple(state.unfinished_runs),
            options.solutions,
            options.retry_failed,
            options.rescore,
        )
        execution = Execution(job, options.where, progress, check_lock)
        records = _bring_up_to_date(job, state, survey, options.where, execution)
        _give_the_parts_one_schema(job, records)
        check_lock()
        summary, failures = _summarize(job, survey, records, execution.workers, started)
        content = json.dumps(asdict(summary), indent=2).encode() + b"\n"
        moment = summary.finished_at.replace("-", "").replace(":", "")
        folder.write(f"{RUNS}/{moment}-{name}.json", content)
        folder.write(SUMMARY, content)
        state.unfinished_runs = []
        output.write_state(state)
    if not summary.documents:
        raise survey.no_documents()
    return summary, failures


def _state_of(output: Output, corpus: Corpus, question: Question, input_moved: bool) -> State:
    """Refuse an output that is another input's or another command's."""
    state, address = (
        output.state() or State(corpus.address, question.command),
        output.folder.address,
    )
    if state.command != question.command:
        raise UsageError(f"{address} holds the results of {state.command}; choose another output")
    if state.input != corpus.address and not input_moved:
        raise UsageError(
            f"{address} holds the results of {state.input}, not of {corpus.address}; "
            "choose another output, or pass --input-moved if it is the same corpus"
        )
    return replace(state, input=corpus.address)


def _check_a_lone_table(corpus: Corpus, survey: Survey) -> None:
    """A wrong column is a wrong call, which should fail at once and write nothing."""
    if corpus.only_file in survey.tables:
        try:
            next(rows_of(*corpus.locate(corpus.only_file), corpus.columns), None)
        except DocumentError as error:
            raise UsageError(f"{corpus.address}: {error}") from error


def _bring_up_to_date(
    job: Job, state: State, survey: Survey, where: Where, execution: Execution
) -> dict[Shard, Record]:
    listing = _settle_shards(job, state, survey, where)
    records: dict[Shard, Record] = {}
    tasks, gone, new_bytes = [], [], 0.0
    known_tables = set()
    for task, record, holds in shards_with_records(job, survey, listing, state.shard_counts):
        if record and not record.is_no_table:
            known_tables.add(task.shard.table)
        if record and holds:
            records[task.shard] = record
        elif task.is_gone:
            gone.append(task)
        else:
            tasks.append(task)
            new_bytes += _bytes_to_score(job, task, record)
    if known_tables and not (
        survey.file_count
        or any(record.counts["documents"] for record in records.values())
        or any(_may_hold_rows(job.corpus, t, t in known_tables) for t in survey.tables)
    ):
        raise survey.no_documents()  # before any results are removed
    if tasks:
        is_wary = bool(listing.keys_with_journals)
        records |= {
            task.shard: record for task, record in execution.run(tasks, int(new_bytes), is_wary)
        }

    # A table that is gone may be the one that cannot be read, under a new name.
    unreadable = (s.table for s, r in records.items() if s.table and r.counts["unreadable"])
    reason = next(
        (f"it is gone, but may now be {table}, which cannot be read" for table in unreadable), None
    )
    gone = [
        replace(t, reason_to_keep=job.corpus.why_out_of_reach(t.shard.table) or reason)
        for t in gone
    ]
    records |= {task.shard: record for task, record in execution.run_here(gone)}
    job.output.folder.each(
        job.output.delete_listing, [t.shard for t in tasks + gone if t.has_listing]
    )
    for task in gone:
        if not task.reason_to_keep:
            job.output.forget(task.shard)
            state.shard_counts.pop(task.shard.table, None)
    return records


def _bytes_to_score(job: Job, task: Task, record: Record | None) -> float:
    """Estimate a shard's work, taking what was scored with these settings to be unchanged."""
    if not record or record.settings != job.settings_version or job.rescores:
        return task.size
    return task.size - min(record.size, task.size) * (1 - _UNCHANGED_COST)


def _may_hold_rows(corpus: Corpus, table: str, was_a_table: bool) -> bool:
    """Tell whether a table has rows, or might have them but cannot be read today."""
    try:
        return next(rows_of(*corpus.locate(table), corpus.columns), None) is not None
    except MissingColumnError:
        return was_a_table
    except (DocumentError, StorageError):
        return True


def _settle_shards(job: Job, state: State, survey: Survey, where: Where) -> OutputListing:
    """Fix how the corpus is divided, store that, and list the output accordingly."""
    for table in [table for table in state.shard_counts if table and table not in survey.tables]:
        if repacked := survey.repacked(table):
            survey.tables[repacked.name] = repacked
    wanted = wanted_shard_counts(survey, where.expected_workers)
    if state.format < FORMAT:
        migrate_format_1(job, state, wanted)
    state.shard_counts = wanted | state.shard_counts
    job.output.write_state(state)
    if len(job.unfinished_runs) == 1:  # a broken-off run's journals belong to its shards
        for table, count in wanted.items():
            if count >= _GROWTH * state.shard_counts[table]:
                divide_further(job, state, table, count)
    listing = OutputListing(job, survey, state.shard_counts)
    current = {part_name(Shard(t, n, k)) for t, n in state.shard_counts.items() for k in range(n)}
    # Parts of another division are left only by a kill while it was being changed.
    outdated = [name for name in listing.part_sizes if name not in current and PART.search(name)]
    job.output.folder.each(job.output.folder.delete, listing.leftovers + outdated)
    return listing


def _give_the_parts_one_schema(job: Job, records: dict[Shard, Record]) -> None:
    """Readers take the first part's columns for all, but ids and kept columns vary by table."""
    texts = dict.fromkeys(record.kept_columns for record in records.values() if record.part_size)
    kept = unified(map(schema_from_text, texts))
    schema = pa.schema([*results_schema(job.question.schema), *kept])
    for shard, record in records.items():
        if record.part_size and schema_from_text(record.kept_columns) != kept:
            record.part_size = job.output.write_part(
                shard, conformed(job.output.part(shard), schema)
            )
            record.kept_columns = schema_to_text(kept)
            job.output.write_record(shard, record)


def _summarize(
    job: Job, survey: Survey, records: dict[Shard, Record], workers: int, started: float
) -> tuple[Summary, dict[str, str]]:
    counts, failures = Counter[str](), dict[str, str]()
    for shard, record in records.items():
        counts.update(record.counts)
        if record.run == job.run:
            counts.update(record.changes)
        elif record.run in job.unfinished_runs:
            counts["new_failures"] += record.changes["new_failures"]
        if record.run in job.unfinished_runs:
            failures |= dict(islice(record.failures.items(), FAILURES_SHOWN - len(failures)))
        if record.is_no_table and shard.number == 0:
            survey.unread[f".{ending_of(shard.table)}"] += 1
    corpus, model, seconds = job.corpus, job.question.model, time.monotonic() - started
    folders = [*(source.folder for source in corpus.inputs), job.output.folder]
    totals = (
        "documents scored failed flagged inconclusive unreadable processed new_failures removed"
    )
    summary = Summary(
        **{name: counts[name] for name in totals.split()},
        unchanged=counts["documents"] - counts["processed"],
        files_not_read=dict(survey.unread),
        seconds=round(seconds, 2),
        documents_per_second=round(counts["processed"] / seconds, 1),
        workers=workers,
        s3_client=" and ".join(sorted({f.client for f in folders if f.client})) or None,
        command=job.question.command,
        input=corpus.address,
        inputs=[source.address for source in corpus.inputs],
        id_column=corpus.columns.id,
        text_column=corpus.columns.text,
        paragraphs=corpus.breaks,
        model=model.name,
        model_address=model.name if model.name in SHIPPED else folder_at(model.name).address,
        model_fingerprint=model.fingerprint,
        false_alarm_rate=model.manifest.operating_point.get("false_alarm_rate"),
        version=scd_ray.__version__,
        finished_at=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
    )
    return summary, failures
