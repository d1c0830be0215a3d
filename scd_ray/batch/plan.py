"""Decide, for one shard, which rows still hold, which are kept, and which solutions are deleted.

Nothing here reads or writes. The rules that protect users' files are:

- a file is replaced or deleted only if it is claimed, since only then did scd-ray write it;
- a document that cannot be read today is not gone, and keeps its row and its solution.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from scd_ray.batch.names import digest


class Earlier(NamedTuple):
    """What a stored row says of its document."""

    row: int  # its number among the shard's stored rows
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
    earlier: dict[str, Earlier]  # by document
    claimed: set[str]  # solutions
    present: dict[str, int]  # the size of each solution that is in the output
    settings_version: str
    writes_solutions: bool
    retries_failures: bool = False
    rescores: bool = False
    # Documents whose solution a broken-off run may have replaced, without recording its row.
    doubtful: set[str] = field(default_factory=set)
    run: str = ""
    _taken: set[str] = field(default_factory=set)

    def solution_for(self, document: str, stem: str) -> str | None:
        """Name a document's solution. Of names that differ only in case, the later get a hash."""
        if not self.writes_solutions:
            return None
        while stem.casefold() in self._taken:
            stem += f"~{digest(document)}"
        self._taken.add(stem.casefold())
        return f"{stem}.json"

    def is_foreign(self, solution: str | None) -> bool:
        return solution in self.present and solution not in self.claimed

    def row_that_holds(self, document: str, solution: str | None) -> Earlier | None:
        """Give the stored row, if it holds as long as the document has not changed."""
        row = self.earlier.get(document)
        if row is None or row.will_retry or row.settings_version != self.settings_version:
            return None
        if (self.rescores and row.run != self.run) or document in self.doubtful:
            return None
        if row.status != "scored":
            return None if self.retries_failures and row.run != self.run else row
        is_in_place = (
            row.solution == solution and self.present.get(solution or "") == row.solution_size
        )
        return row if is_in_place else None

    def unlisted_to_keep(
        self, listed: Callable[[str], bool], why_out_of_reach: Callable[[str], str | None]
    ) -> dict[str, str]:
        """Give the scored documents that are not listed but may still exist, with the reasons."""
        kept = {}
        for document, row in self.earlier.items():
            if (
                row.status == "scored"
                and not listed(document)
                and (reason := why_out_of_reach(document))
            ):
                kept[document] = reason
        return kept

    def solution_to_keep(self, document: str, others: set[str]) -> str | None:
        """Give the solution of a document that cannot be read, unless it is no longer its own."""
        solution = self.earlier[document].solution
        is_own = self.writes_solutions and document not in self.doubtful and solution not in others
        return solution if is_own else None

    def solutions_to_delete(self, in_use: set[str]) -> list[str]:
        return sorted(self.claimed - in_use)
