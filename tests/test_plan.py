"""Test a shard's plan, which decides what is scored again and what is deleted."""

from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scd_ray.batch.names import bucket_of, file_stem, row_stem
from scd_ray.batch.plan import Plan, StoredRow

SCORED = StoredRow(
    position=0,
    status="scored",
    error=None,
    solution="a.json",
    solution_size=10,
    file_version="stamp",
    document_version="digest",
    settings_version="today",
    will_retry=False,
    run="earlier",
)
FAILED = SCORED._replace(status="failed", error="bad", solution=None, solution_size=None)


def plan(row=SCORED, **changes):
    """Return the plan of a shard that has one stored row, for the document "a"."""
    usual = {"claimed": {"a.json"}, "solution_sizes": {"a.json": 10}, "writes_solutions": True}
    return Plan({"a": row}, settings_version="today", run_id="now", **usual | changes)


@pytest.mark.parametrize(
    ("row", "changes", "is_reused"),
    [
        (SCORED, {}, True),
        (SCORED._replace(settings_version="yesterday"), {}, False),
        (SCORED, {"solution_sizes": {}}, False),
        (SCORED, {"solution_sizes": {"a.json": 0}}, False),
        (SCORED, {"interrupted": {"a"}}, False),
        (SCORED, {"rescores": True}, False),
        (SCORED._replace(run="now"), {"rescores": True}, True),
        (SCORED, {"retries_failures": True}, True),
        (FAILED, {}, True),
        (FAILED, {"retries_failures": True}, False),
        (FAILED._replace(will_retry=True), {}, False),
    ],
)
def test_which_rows_are_reused(row, changes, is_reused):
    assert plan(row, **changes).reusable_row("a", "a.json") == (row if is_reused else None)


def test_only_a_scored_document_that_may_still_exist_is_kept():
    assert plan().unlisted_to_keep(lambda _: False, lambda _: "unmounted") == {"a": "unmounted"}
    assert plan().unlisted_to_keep(lambda _: False, lambda _: None) == {}
    assert plan().unlisted_to_keep(lambda _: True, lambda _: "unmounted") == {}
    assert plan(FAILED).unlisted_to_keep(lambda _: False, lambda _: "unmounted") == {}


def test_a_kept_document_loses_a_solution_that_may_no_longer_be_its_own():
    assert plan().solution_to_keep("a", set()) == "a.json"
    assert plan().solution_to_keep("a", {"a.json"}) is None
    assert plan(interrupted={"a"}).solution_to_keep("a", set()) is None


names = st.sets(st.sampled_from("abcdef"))


@given(claimed=names, present=names, in_use=names)
def test_only_what_was_claimed_and_is_not_in_use_is_deleted(claimed, present, in_use):
    shard_plan = plan(claimed=claimed, solution_sizes=dict.fromkeys(present, 1))
    deleted = set(shard_plan.solutions_to_delete(in_use))
    assert deleted | (claimed & in_use) == claimed
    assert not any(shard_plan.is_foreign(name) or name in in_use for name in deleted)
    assert {name for name in "abcdef" if shard_plan.is_foreign(name)} == present - claimed


PIECES = ["a", "A", "/", "..", ".txt", "%2F", "\0", "\u00e9" * 150, "~0123456789ab"]


@given(
    st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), unique=True), st.booleans()
)
def test_solution_names_are_distinct_inside_the_output_and_in_their_shards(documents, are_rows):
    shard_plan, solutions = plan(), []
    for name in documents:
        stem = row_stem("", name) if are_rows else file_stem(name)
        solutions.append(shard_plan.assign_solution(name, stem))
        assert bucket_of(solutions[-1].removesuffix(".json").upper().casefold()) == bucket_of(stem)
    assert len(set(map(str.casefold, solutions))) == len(solutions)
    for path in map(PurePosixPath, solutions):
        assert not path.is_absolute()
        assert all(part != ".." and "\0" not in part for part in path.parts)
        assert all(len(part.encode()) < 256 for part in path.parts)
