"""Decide, for one shard, which rows are reused, which are kept, and which solutions are deleted.

Nothing here reads or writes. The rules that protect users' files are:

- a file is replaced or deleted only if it is claimed, since only then did scd-ray write it;
- a document that cannot be read today is not gone, and keeps its row and its solution.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from scd_ray.batch.names import digest


class StoredRow(NamedTuple):
    """A stored row has the columns of an earlier result that decide whether it can be reused."""

    position: int  # among the shard's stored rows
    status: str
    error: str | None
    solution: str | None
    solution_size: int | None
    file_version: str | None
    document_version: str | None
    settings_version: str | None
    will_retry: bool
    run: str


@dataclass
class Plan:
    """A plan knows what a shard has stored, and decides what to do about each document."""

    stored_rows: dict[str, StoredRow]  # by document
    claimed: set[str]  # the solutions that scd-ray wrote
    solution_sizes: dict[str, int]  # of each solution that is in the output
    settings_version: str
    writes_solutions: bool
    retries_failures: bool = False
    rescores: bool = False
    # Documents whose solution an interrupted run may have replaced, without recording its row.
    interrupted: set[str] = field(default_factory=set)
    run_id: str = ""
    _taken_stems: set[str] = field(default_factory=set)

    def assign_solution(self, document: str, stem: str) -> str | None:
        """Reserve and return the name of a document's solution, or None if none are written.

        Of names that differ only in case, the later ones get a hash appended.
        """
        if not self.writes_solutions:
            return None
        while stem.casefold() in self._taken_stems:
            stem += f"~{digest(document)}"
        self._taken_stems.add(stem.casefold())
        return f"{stem}.json"

    def is_foreign(self, solution: str | None) -> bool:
        """Tell whether a file of this name is in the output, but scd-ray did not write it."""
        return solution in self.solution_sizes and solution not in self.claimed

    def reusable_row(self, document: str, solution: str | None) -> StoredRow | None:
        """Return the stored row if it can be reused, provided the document has not changed."""
        row = self.stored_rows.get(document)
        if row is None or row.will_retry or row.settings_version != self.settings_version:
            return None
        if (self.rescores and row.run != self.run_id) or document in self.interrupted:
            return None
        if row.status != "scored":
            is_retried = self.retries_failures and row.run != self.run_id
            return None if is_retried else row
        size_in_output = self.solution_sizes.get(solution) if solution else None
        if row.solution != solution or row.solution_size != size_in_output:
            return None
        return row

    def unlisted_to_keep(
        self, is_listed: Callable[[str], bool], why_unreachable: Callable[[str], str | None]
    ) -> dict[str, str]:
        """Return the scored documents that are not listed but may exist, each with the reason."""
        kept = {}
        for document, row in self.stored_rows.items():
            if row.status != "scored" or is_listed(document):
                continue
            if reason := why_unreachable(document):
                kept[document] = reason
        return kept

    def solution_to_keep(self, document: str, used_by_others: set[str]) -> str | None:
        """Return an unreadable document's solution, or None if it may no longer match its row."""
        solution = self.stored_rows[document].solution
        is_own = (
            self.writes_solutions
            and document not in self.interrupted
            and solution not in used_by_others
        )
        return solution if is_own else None

    def solutions_to_delete(self, in_use: set[str]) -> list[str]:
        """Return the solutions that scd-ray wrote and that no row refers to any more."""
        return sorted(self.claimed - in_use)
