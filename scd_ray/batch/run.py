"""Carry out one run of `predict` or `verify`, from listing the corpus to the summary.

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
from scd_ray.batch.corpus_listing import CorpusListing
from scd_ray.batch.execution import Execution, RayOptions
from scd_ray.batch.job import Job, Question
from scd_ray.batch.migration import migrate_format_1, split_shards
from scd_ray.batch.names import PART_PATTERN, RUNS, SUMMARY
from scd_ray.batch.output import FORMAT, LOCK_FILE, Output, State, part_name
from scd_ray.batch.output_listing import OutputListing
from scd_ray.batch.results import (
    conform_to_schema,
    results_schema,
    schema_from_text,
    schema_to_text,
    unify_schemas,
)
from scd_ray.batch.sharding import all_shards, check_shards, wanted_shard_counts
from scd_ray.batch.shards import FILES, Shard, ShardRecord, Task
from scd_ray.batch.summary import Summary
from scd_ray.batch.versions import analysis_version
from scd_ray.documents.corpus import Corpus
from scd_ray.documents.formats import ending_of
from scd_ray.documents.rows import MissingColumnError
from scd_ray.documents.tables import rows_of
from scd_ray.errors import DocumentError, StorageError, UsageError
from scd_ray.models.folder import SHIPPED
from scd_ray.progress import Progress, silent
from scd_ray.storage import Folder, LocalFolder, folder_at

_SPLIT_FACTOR = 4  # stored shards are split once this many times as many are wanted
_UNCHANGED_COST = 0.05  # of checking that a document is unchanged, relative to scoring it


@dataclass(frozen=True)
class RunOptions:
    """The options say where a run works, what it writes, and what it does over again."""

    ray_options: RayOptions = field(default_factory=RayOptions)
    solutions: bool = True  # whether to write them, beside the results table
    retry_failed: bool = False
    rescore: bool = False
    input_moved: bool = False


def run(
    corpus: Corpus,
    folder: Folder,
    question: Question,
    options: RunOptions,
    progress: Progress = silent,
) -> tuple[Summary, dict[str, str]]:
    """Answer the question for every new or changed document, and store the results in `folder`.

    Return the run's summary, and a few failed documents with their errors.
    """
    started = time.monotonic()
    output = Output(folder)
    if any(source.address == folder.address for source in corpus.inputs):
        raise UsageError("the output must not be the input; a subfolder of it will do")
    if isinstance(folder, LocalFolder) and os.path.isfile(folder.address):
        raise UsageError(f"the output {folder.address} is a file; name a folder")
    progress("Listing")
    corpus_listing = CorpusListing(corpus, folder)
    if not _checked_state(output, corpus, question, options.input_moved).shard_counts:
        _check_a_lone_table(corpus, corpus_listing)

    with folder.lock(LOCK_FILE) as check_lock:
        state = _checked_state(output, corpus, question, options.input_moved)
        run_id = uuid.uuid4().hex[:12]
        state.unfinished_runs.append(run_id)
        layout = "files" if options.solutions else "table"
        job = Job(
            corpus=corpus,
            output=output,
            question=question,
            settings_version=f"{question.version}-{analysis_version()}-{corpus.breaks}-{layout}",
            run_id=run_id,
            unfinished_runs=tuple(state.unfinished_runs),
            writes_solutions=options.solutions,
            retries_failures=options.retry_failed,
            rescores=options.rescore,
        )
        execution = Execution(job, options.ray_options, progress, check_lock)
        records = _bring_up_to_date(job, state, corpus_listing, options.ray_options, execution)
        _give_the_parts_one_schema(job, records)
        check_lock()
        summary = _summarize(job, corpus_listing, records, execution.workers, started)
        _write_summary(job, summary)
        state.unfinished_runs = []
        output.write_state(state)
    if not summary.documents:
        raise corpus_listing.no_documents_error()
    return summary, _failures_to_report(job, records)


def _checked_state(output: Output, corpus: Corpus, question: Question, input_moved: bool) -> State:
    """Return the output's state, but refuse an output of another input or another command."""
    state = output.read_state() or State(corpus.address, question.command)
    address = output.folder.address
    if state.command != question.command:
        raise UsageError(f"{address} holds the results of {state.command}; choose another output")
    if state.input != corpus.address and not input_moved:
        raise UsageError(
            f"{address} holds the results of {state.input}, not of {corpus.address}; "
            "choose another output, or pass --input-moved if it is the same corpus"
        )
    return replace(state, input=corpus.address)


def _check_a_lone_table(corpus: Corpus, corpus_listing: CorpusListing) -> None:
    """Read the first row of an input that is one table, to refuse a wrong column at once."""
    if corpus.only_file in corpus_listing.tables:
        try:
            next(rows_of(*corpus.locate(corpus.only_file), corpus.columns), None)
        except DocumentError as error:
            raise UsageError(f"{corpus.address}: {error}") from error


def _bring_up_to_date(
    job: Job,
    state: State,
    corpus_listing: CorpusListing,
    ray_options: RayOptions,
    execution: Execution,
) -> dict[Shard, ShardRecord]:
    """Run every shard that is out of date, and return the records of all shards."""
    _settle_shard_counts(job, state, corpus_listing, ray_options)
    output_listing = OutputListing(job, corpus_listing, state.shard_counts)
    _delete_leftovers(job, state, output_listing)

    records: dict[Shard, ShardRecord] = {}
    tasks: list[Task] = []
    gone: list[Task] = []  # of tables that are no longer listed
    known_tables: set[str] = set()  # that an earlier run committed as tables, and FILES
    new_bytes = 0.0
    for status in check_shards(job, corpus_listing, output_listing, state.shard_counts):
        task, record = status.task, status.record
        if record and not record.is_no_table:
            known_tables.add(task.shard.table)
        if record and status.is_up_to_date:
            records[task.shard] = record
        elif task.is_gone:
            gone.append(task)
        else:
            tasks.append(task)
            new_bytes += _bytes_to_score(job, task, record)
    if known_tables and not _may_hold_documents(job.corpus, corpus_listing, records, known_tables):
        raise corpus_listing.no_documents_error()  # before any results are removed

    if tasks:
        was_interrupted = bool(output_listing.keys_with_journals)
        for task, record in execution.run(tasks, int(new_bytes), was_interrupted):
            records[task.shard] = record
    gone = _with_reasons_to_keep(job.corpus, gone, records)
    for task, record in execution.run_here(gone):
        records[task.shard] = record

    with_listings = [task.shard for task in tasks + gone if task.has_listing]
    job.output.folder.each(job.output.delete_listing, with_listings)
    for task in gone:
        if not task.reason_to_keep:
            job.output.delete_shard(task.shard)
            state.shard_counts.pop(task.shard.table, None)
    return records


def _with_reasons_to_keep(
    corpus: Corpus, gone: list[Task], records: dict[Shard, ShardRecord]
) -> list[Task]:
    """Return the tasks of vanished tables, each with the reason to keep its rows, if any."""
    reason = None
    for shard, record in records.items():
        if shard.table and record.counts["unreadable"]:
            reason = f"it is gone, but may now be {shard.table}, which cannot be read"
            break
    return [
        replace(task, reason_to_keep=corpus.why_unreachable(task.shard.table) or reason)
        for task in gone
    ]


def _bytes_to_score(job: Job, task: Task, record: ShardRecord | None) -> float:
    """Estimate a shard's work, taking what was scored with these settings to be unchanged."""
    if not record or record.settings != job.settings_version or job.rescores:
        return task.size
    return task.size - min(record.size, task.size) * (1 - _UNCHANGED_COST)


def _may_hold_documents(
    corpus: Corpus,
    listing: CorpusListing,
    records: dict[Shard, ShardRecord],
    known_tables: set[str],
) -> bool:
    """Tell whether the corpus has documents, or might have some that cannot be read now."""
    if listing.file_count or any(record.counts["documents"] for record in records.values()):
        return True
    return any(_may_hold_rows(corpus, table, table in known_tables) for table in listing.tables)


def _may_hold_rows(corpus: Corpus, table: str, was_a_table: bool) -> bool:
    """Tell whether a table has rows, or might have them but cannot be read today."""
    try:
        return next(rows_of(*corpus.locate(table), corpus.columns), None) is not None
    except MissingColumnError:
        return was_a_table
    except (DocumentError, StorageError):
        return True


def _settle_shard_counts(
    job: Job, state: State, corpus_listing: CorpusListing, ray_options: RayOptions
) -> None:
    """Decide and store how the corpus is sharded, and move stored rows if that has changed."""
    for table in state.shard_counts:
        # A table that was packed into an archive is treated as unreadable, and so keeps its rows.
        has_vanished = table != FILES and table not in corpus_listing.tables
        if has_vanished and (archive := corpus_listing.find_repacked(table)):
            corpus_listing.tables[archive.name] = archive
    wanted = wanted_shard_counts(corpus_listing, ray_options.expected_workers)
    if state.format < FORMAT:
        migrate_format_1(job, state, wanted)
    state.shard_counts = wanted | state.shard_counts
    job.output.write_state(state)
    if len(job.unfinished_runs) == 1:  # an interrupted run's journals belong to its shards
        for table, count in wanted.items():
            if count >= _SPLIT_FACTOR * state.shard_counts[table]:
                split_shards(job, state, table, count)


def _delete_leftovers(job: Job, state: State, listing: OutputListing) -> None:
    """Delete what a kill left behind: half-written files, and the parts of replaced shards."""
    current = {part_name(shard) for shard in all_shards(state.shard_counts)}
    outdated = [
        name for name in listing.part_sizes if name not in current and PART_PATTERN.search(name)
    ]
    job.output.folder.each(job.output.folder.delete, listing.leftovers + outdated)


def _give_the_parts_one_schema(job: Job, records: dict[Shard, ShardRecord]) -> None:
    """Rewrite the parts whose columns differ from the schema that fits all of them.

    Readers take the first part's columns for all, but ids and kept columns vary by table.
    """
    texts = dict.fromkeys(record.kept_columns for record in records.values() if record.part_size)
    kept = unify_schemas(map(schema_from_text, texts))
    schema = pa.schema([*results_schema(job.question.schema), *kept])
    for shard, record in records.items():
        if record.part_size and schema_from_text(record.kept_columns) != kept:
            part = conform_to_schema(job.output.read_part(shard), schema)
            record.part_size = job.output.write_part(shard, part)
            record.kept_columns = schema_to_text(kept)
            job.output.write_record(shard, record)


def _summarize(
    job: Job,
    corpus_listing: CorpusListing,
    records: dict[Shard, ShardRecord],
    workers: int,
    started: float,
) -> Summary:
    """Add up the shards' records, and return the run's summary."""
    counts = Counter[str]()
    for shard, record in records.items():
        counts.update(record.counts)
        if record.run == job.run_id:
            counts.update(record.changes)
        elif record.run in job.unfinished_runs:  # which never got to report its failures
            counts["new_failures"] += record.changes["new_failures"]
        if record.is_no_table and shard.number == 0:
            corpus_listing.unread_endings[f".{ending_of(shard.table)}"] += 1
    corpus, model = job.corpus, job.question.model
    seconds = time.monotonic() - started
    folders = [*(source.folder for source in corpus.inputs), job.output.folder]
    clients = sorted({folder.client for folder in folders if folder.client})
    return Summary(
        documents=counts["documents"],
        scored=counts["scored"],
        failed=counts["failed"],
        flagged=counts["flagged"],
        inconclusive=counts["inconclusive"],
        unreadable=counts["unreadable"],
        processed=counts["processed"],
        unchanged=counts["documents"] - counts["processed"],
        new_failures=counts["new_failures"],
        removed=counts["removed"],
        files_not_read=dict(corpus_listing.unread_endings),
        seconds=round(seconds, 2),
        documents_per_second=round(counts["processed"] / seconds, 1),
        workers=workers,
        s3_client=" and ".join(clients) or None,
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


def _write_summary(job: Job, summary: Summary) -> None:
    """Store the summary among those of all runs, and as the latest."""
    content = json.dumps(asdict(summary), indent=2).encode() + b"\n"
    moment = summary.finished_at.replace("-", "").replace(":", "")
    job.output.folder.write(f"{RUNS}/{moment}-{job.run_id}.json", content)
    job.output.folder.write(SUMMARY, content)


def _failures_to_report(job: Job, records: dict[Shard, ShardRecord]) -> dict[str, str]:
    """Return the first few failures that no finished run has reported, each with its error."""
    failures: dict[str, str] = {}
    for record in records.values():
        if record.run in job.unfinished_runs:
            failures.update(islice(record.failures.items(), FAILURES_SHOWN - len(failures)))
    return failures
