"""What a run reports: as JSON for a scheduler, and in words."""

from collections.abc import Iterator
from dataclasses import dataclass

from scd_ray.documents.own_files import RESULTS


@dataclass(frozen=True)
class Summary:
    """The first five counts are of the whole corpus; the rest is about this run."""

    documents: int
    scored: int
    failed: int
    flagged: int
    inconclusive: int
    processed: int
    unchanged: int
    new_failures: int
    removed: int
    files_not_read: dict[str, int]
    seconds: float
    documents_per_second: float
    workers: int  # on Ray; 0 in the calling process
    input: str
    model: str
    model_fingerprint: str
    false_alarm_rate: float | None
    version: str
    finished_at: str

    def lines(self, output: str) -> Iterator[str]:
        old = self.failed - self.new_failures
        yield (
            f"{self.documents:,} documents: {self.scored:,} scored, {self.failed:,} failed"
            + (f" ({old:,} as before)" if old else "")
            + f", {self.flagged:,} flagged, {self.inconclusive:,} inconclusive."
        )
        where = f"on {self.workers} Ray workers" if self.workers else "in one process"
        yield (
            f"This run: {self.processed:,} processed {where} in {self.seconds:.1f} s, "
            f"{self.unchanged:,} unchanged, {self.removed:,} removed."
        )
        if self.files_not_read:
            kinds = ", ".join(
                f"{n:,} {ending}" for ending, n in sorted(self.files_not_read.items())
            )
            yield f"Files not read: {kinds}."
        yield f"Results: {output.rstrip('/')}/{RESULTS}; scd-ray overview ranks them."
