"""Define the summary of a run, which is stored as JSON for schedulers and shown in words."""

from collections.abc import Iterator
from dataclasses import dataclass

from scd_ray.batch.names import RESULTS


@dataclass(frozen=True)
class Summary:
    """A summary holds a run's counts and settings. Its fields are the keys of summary.json.

    The first six counts are of the whole corpus; the rest is about this run.
    """

    documents: int
    scored: int
    failed: int
    flagged: int
    inconclusive: int
    unreadable: int  # tables that cannot be read, and documents that keep an earlier run's row
    processed: int
    unchanged: int
    new_failures: int
    removed: int
    files_not_read: dict[str, int]
    seconds: float
    documents_per_second: float
    workers: int  # on Ray; 0 in the calling process
    s3_client: str | None
    command: str
    input: str
    inputs: list[str]
    id_column: str | None
    text_column: str
    paragraphs: str
    model: str
    model_address: str
    model_fingerprint: str
    false_alarm_rate: float | None
    version: str
    finished_at: str

    def needs_attention(self, max_failures: float | None) -> bool:
        """Tell whether the run should end with a failing exit status.

        It should if part of the input is unreadable. So it should after any new failure, or, if
        `max_failures` is given, only when a larger share of the documents has failed.
        """
        if max_failures is None:
            return bool(self.unreadable or self.new_failures)
        return bool(self.unreadable) or self.failed > max_failures * self.documents

    def lines(self, output: str) -> Iterator[str]:
        """Yield the lines that tell a user what the run did."""
        failed = f"{self.failed:,} failed"
        if old_failures := self.failed - self.new_failures:
            failed += f" ({old_failures:,} as before)"
        yield (
            f"{self.documents:,} documents: {self.scored:,} scored, {failed}, "
            f"{self.flagged:,} flagged, {self.inconclusive:,} inconclusive."
        )
        where = f"on {self.workers} Ray workers" if self.workers else "in one process"
        client = f" S3 objects went through {self.s3_client}." if self.s3_client else ""
        yield (
            f"This run: {self.processed:,} processed {where} in {self.seconds:.1f} s, "
            f"{self.unchanged:,} unchanged, {self.removed:,} removed.{client}"
        )
        if self.unreadable:
            yield "Part of the input cannot be read. Any earlier results for it are kept."
        if self.files_not_read:
            kinds = (f"{count:,} {ending}" for ending, count in sorted(self.files_not_read.items()))
            yield f"Files not read: {', '.join(kinds)}."
        hint = "; scd-ray overview ranks them" if self.command == "predict" else ""
        yield f"Results: {output.rstrip('/')}/{RESULTS}{hint}."
