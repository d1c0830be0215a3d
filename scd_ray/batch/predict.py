"""One run of `predict`, from listing the corpus to the summary."""

import json
import os
import time
import uuid
from collections.abc import Callable
from dataclasses import asdict, dataclass

import pyarrow as pa
import pyarrow.compute as pc

import scd_ray
from scd_ray.batch.cluster import in_ray_job, ray_running, usable_cores
from scd_ray.batch.output import CLAIMS, LOCK, Output
from scd_ray.batch.plan import Plan, Task, lookup, make_plan, out_of_reach
from scd_ray.batch.scorer import Job, Scorer, batches_of, cost_in_bytes, divide
from scd_ray.batch.summary import Summary
from scd_ray.documents.corpus import Corpus
from scd_ray.documents.formats import READERS_VERSION
from scd_ray.documents.own_files import SUMMARY
from scd_ray.errors import RunError, UsageError
from scd_ray.models.analysis import Verdict
from scd_ray.models.folder import SavedModel
from scd_ray.progress import Progress, silent
from scd_ray.storage import Folder, LocalFolder
from scd_ray.storage.local import PARTIAL

_BATCH = 1000
# For choosing between Ray and this process; measured by benchmarks/.
_RAY_START_SECONDS = 7
_BYTES_A_SECOND = 2_700_000
_S3_SECONDS = 0.0004


@dataclass(frozen=True)
class Options:
    workers: int | None = None
    address: str | None = None
    solutions: bool = True
    retry_failed: bool = False
    input_moved: bool = False


def predict(
    corpus: Corpus, folder: Folder, model: SavedModel, options: Options, progress: Progress = silent
) -> tuple[Summary, pa.Table]:
    """Score what is new. Gives the summary and the rows of the new failures."""
    started, output = time.monotonic(), Output(folder)
    if corpus.address == folder.address:
        raise UsageError("the output must not be the input; a subfolder of it will do")
    if isinstance(folder, LocalFolder) and os.path.isfile(folder.address):
        raise UsageError(f"the output {folder.address} is a file; name a folder")
    progress("Listing")
    items, unread = corpus.survey(folder)
    output.check(corpus.address, options.input_moved)
    layout = "files" if options.solutions else "table"
    settings = f"{model.fingerprint}-{READERS_VERSION}-{corpus.breaks}-{layout}"
    job = Job(corpus, output, model, options.solutions, settings, uuid.uuid4().hex[:12])

    with folder.lock(LOCK) as check_lock:
        broke_off = output.check(corpus.address, options.input_moved)
        present = {entry.name for entry in folder.entries()}
        before = output.results()
        items += out_of_reach(items, before)
        rows = pa.concat_tables([output.journal()[0], before])
        plan = make_plan(
            items,
            rows,
            output.claims(),
            present,
            job.run,
            settings,
            options.solutions,
            options.retry_failed,
        )
        del items, rows
        output.mark(corpus.address, finished=False)
        output.delete([*plan.stale, *(name for name in present if PARTIAL in name)])
        output.write_claims(plan.claims)
        done = 0

        def advance(count: int) -> None:
            nonlocal done
            check_lock()
            progress("Scoring", done := done + count, len(plan.tasks))

        # After a break, a document may be what killed the run, and only Ray survives that.
        workers = _score(job, plan.tasks, options, broke_off, advance) if plan.tasks else 0
        check_lock()
        results, journal_files = _settle(job, plan)
        failures = _new_failures(results, before)
        seconds = time.monotonic() - started
        summary = Summary(
            documents=len(results),
            scored=_count(results, "status", "scored"),
            failed=_count(results, "status", "failed"),
            flagged=_count(results, "verdict", Verdict.STYLE_CHANGE),
            inconclusive=_count(results, "verdict", Verdict.INCONCLUSIVE),
            processed=len(plan.tasks),
            unchanged=len(plan.kept),
            new_failures=len(failures),
            removed=pc.index_in(before["document"], results["document"]).null_count,
            files_not_read=dict(unread),
            seconds=round(seconds, 2),
            documents_per_second=round(len(plan.tasks) / seconds, 1),
            workers=workers,
            input=corpus.address,
            model=model.name,
            model_fingerprint=model.fingerprint,
            false_alarm_rate=model.manifest.operating_point.get("false_alarm_rate"),
            version=scd_ray.__version__,
            finished_at=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        )
        output.write_results(results)
        folder.write(SUMMARY, json.dumps(asdict(summary), indent=2).encode() + b"\n")
        output.delete(journal_files)
        output.mark(corpus.address, finished=True)
    return summary, failures


def _score(
    job: Job, tasks: list[Task], options: Options, wary: bool, advance: Callable[[int], None]
) -> int:
    advance(0)
    if not (
        options.workers or options.address or in_ray_job() or wary or _ray_is_faster(job, tasks)
    ):
        scorer = Scorer(job)
        for batch in batches_of(job.corpus, divide(tasks, _BATCH)):
            scorer.score(batch)
            advance(len(batch))
        return 0
    with ray_running(options.address, options.workers) as workers:
        from scd_ray.batch.pool import score_on_ray

        score_on_ray(job, tasks, _BATCH, workers, advance)
    return workers


def _ray_is_faster(job: Job, tasks: list[Task]) -> bool:
    slowness = 1 if job.model.manifest.kind == "all-pairs" else 8
    remote = sum(not isinstance(f, LocalFolder) for f in (job.corpus.folder, job.output.folder))
    seconds = slowness * sum(
        map(cost_in_bytes, tasks)
    ) / _BYTES_A_SECOND + remote * _S3_SECONDS * len(tasks)
    return seconds * (1 - 1 / min(usable_cores(), len(tasks))) > _RAY_START_SECONDS


def _settle(job: Job, plan: Plan) -> tuple[pa.Table, list[str]]:
    """One row for each document, with no solution left of one that failed."""
    journal, files = job.output.journal()
    # A batch may have been done twice, once in spite of a passing fault.
    fresh = journal.filter(pc.equal(journal["run"], job.run)).sort_by([("status", "descending")])
    results = lookup(pa.concat_tables([fresh, plan.kept]), plan.claims["document"])
    if lost := results["document"].null_count:
        raise RunError(
            f"{lost:,} results did not reach {job.output.folder.address}; on a cluster, every "
            f"machine must see it"
        )
    orphans = plan.claims["solution"].filter(pc.is_null(results["solution"])).drop_null()
    if len(orphans):
        job.output.delete(orphans.to_pylist())
        job.output.write_claims(results.select(CLAIMS.names))
    return results, files


def _new_failures(results: pa.Table, before: pa.Table) -> pa.Table:
    failed = results.filter(pc.equal(results["status"], "failed"))
    earlier = lookup(before, failed["document"])
    known = pc.and_(
        *(pc.equal(failed[name], earlier[name]) for name in ("document_version", "error"))
    )
    return failed.filter(pc.invert(pc.fill_null(known, False)))


def _count(results: pa.Table, column: str, value: str) -> int:
    return int(pc.sum(pc.equal(results[column], str(value))).as_py() or 0)
