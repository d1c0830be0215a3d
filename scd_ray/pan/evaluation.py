"""Score a folder of solutions against its truth, as PAN does but skipping nothing."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from scd_ray.errors import DocumentError, UsageError
from scd_ray.pan.editions import (
    AUTHORS_LEVEL,
    LEVELS_2020,
    LEVELS_2024,
    Edition,
    edition_of,
    level_folders,
)
from scd_ray.pan.measures import (
    Answer,
    Scores,
    confusion_matrices,
    diarisation_errors,
    f1_interval,
    macro_scores,
)
from scd_ray.pan.problems import TruthFile, read_json, truth_files
from scd_ray.storage import Folder

_LABEL_LIMIT = 2**31  # so that every label fits in an array of integers


class TaskResult(NamedTuple):
    """The scores of one task at one level."""

    level: str
    task: str
    documents: int
    scores: Scores
    interval: tuple[float, float]  # the 95% interval of macro F1


@dataclass(frozen=True)
class Evaluation:
    """The scores of a folder of solutions, or else what is wrong with its files."""

    edition: Edition
    faults: list[str]  # if there are any, there are no scores
    results: list[TaskResult]
    official: dict[str, float]  # under the keys that the official evaluator uses

    def result_file(self) -> bytes:
        """Return the official scores in the format of the official evaluator's file."""
        measures = (
            f'measure{{\n  key: "{key}"\n  value: "{value}"\n}}\n'
            for key, value in self.official.items()
        )
        return "".join(measures).encode()


class _Truth(NamedTuple):
    """A truth file, and what it holds."""

    file: TruthFile
    answer: Answer


class _Pair(NamedTuple):
    """One problem's truth, and the solution that is scored against it."""

    level: str
    truth: Answer
    solution: Answer


def evaluate(solutions: Folder, truth: Folder, year: int | None = None) -> Evaluation:
    """Score solutions by the rules of a year, which is guessed from the truth if it is not given.

    If any solution is missing or malformed, nothing is scored and the faults are listed.
    """
    files = truth_files(truth)
    if not files:
        raise UsageError(f"there is no truth-problem-N.json in {truth.address}")
    solution_names = {entry.name for entry in solutions.entries()}
    if not solution_names:
        raise UsageError(f"the solutions folder {solutions.address} is missing or empty")

    truths = truth.each(lambda file: _read_truth(truth, file), _in_scored_splits(files))
    edition = edition_of(year or _guess_year(truths))
    outcomes = solutions.each(
        lambda true: _read_solution(solutions, solution_names, true, edition), truths
    )
    if faults := [outcome for outcome in outcomes if isinstance(outcome, str)]:
        return Evaluation(edition, faults, [], {})

    pairs = [outcome for outcome in outcomes if isinstance(outcome, _Pair)]
    results = _score_tasks(edition, pairs)
    return Evaluation(edition, [], results, _official_scores(edition, results, pairs))


def _in_scored_splits(files: list[TruthFile]) -> list[TruthFile]:
    """Keep one split of each level, so that training data is not pooled into the score."""
    splits = level_folders(file.problem_name for file in files)
    return [file for file in files if not file.level or file.folder == f"{splits[file.level]}/"]


def _read_truth(folder: Folder, file: TruthFile) -> _Truth:
    try:
        return _Truth(file, read_json(folder, file.name))
    except DocumentError as error:
        raise UsageError(f"{folder.address_of(file.name)}: {error}") from error


def _guess_year(truths: list[_Truth]) -> int:
    """Return the first year whose data has these folders and these keys in its truth."""
    levels = {truth.file.level for truth in truths}
    has_authors = all("paragraph-authors" in truth.answer for truth in truths)
    if levels.intersection(LEVELS_2020):
        return 2020
    if levels.intersection(LEVELS_2024):
        return 2024
    if any(levels):
        return 2022 if has_authors else 2023
    if has_authors:
        return 2021
    return 2020 if all("multi-author" in truth.answer for truth in truths) else 2023


def _read_solution(folder: Folder, names: set[str], truth: _Truth, edition: Edition) -> _Pair | str:
    """Return a truth paired with its solution, or a line that says what is wrong with that."""
    name = _solution_name(truth.file, names)
    try:
        solution = read_json(folder, name)
        for task in edition.tasks(truth.file.level):
            _check_task(task, solution.get(task), truth)
    except FileNotFoundError:
        return f"{name}: missing"
    except DocumentError as error:
        return f"{name}: {error}"
    return _Pair(truth.file.level, truth.answer, solution)


def _solution_name(file: TruthFile, names: set[str]) -> str:
    """Look for a solution at its truth's path, or else, as from 2025, right under its level."""
    base_name = f"solution-{file.problem}.json"
    if file.level and file.folder + base_name not in names:
        return f"{file.level}/{base_name}"
    return file.folder + base_name


def _check_task(task: str, value: Any, truth: _Truth) -> None:
    """Refuse a solution's value for a task unless it has the same form as the truth's."""
    if task not in truth.answer:
        raise UsageError(f'{truth.file.name} has no "{task}"; is --edition right?')
    if task == "multi-author":
        if value not in (0, 1):
            raise DocumentError(f'"{task}" must be 0 or 1')
        return
    if not isinstance(value, list) or not all(map(_is_label, value)):
        raise DocumentError(f'"{task}" must be a list of whole numbers')
    expected = len(truth.answer[task])
    if len(value) != expected:
        raise DocumentError(f'"{task}" has {len(value)} values, and the truth has {expected}')


def _is_label(value: Any) -> bool:
    return isinstance(value, int) and abs(value) < _LABEL_LIMIT


def _score_tasks(edition: Edition, pairs: list[_Pair]) -> list[TaskResult]:
    """Score each task of each level."""
    by_level = defaultdict(list)
    for pair in pairs:
        by_level[pair.level].append(pair)
    results = []
    for level, level_pairs in by_level.items():
        truths = [pair.truth for pair in level_pairs]
        solutions = [pair.solution for pair in level_pairs]
        for task in edition.tasks(level):
            counts = confusion_matrices(truths, solutions, task)
            labels = edition.labels(task)
            scores = macro_scores(counts.sum(axis=0), labels)
            interval = f1_interval(counts, labels)
            results.append(TaskResult(level, task, len(truths), scores, interval))
    return results


def _official_scores(
    edition: Edition, results: list[TaskResult], pairs: list[_Pair]
) -> dict[str, float]:
    """Return the scores that the edition's official evaluator reports, under its keys."""
    official = {}
    if edition.year <= 2021:
        for number, task in enumerate(edition.tasks(""), start=1):
            scores = [result.scores for result in results if result.task == task]
            # Micro F1, the measure of 2020, is accuracy.
            values = [score.accuracy if edition.year == 2020 else score.f1 for score in scores]
            official[f"task{number}_score"] = fmean(values)
        return official
    if edition.year == 2023 and len(results) == 1:
        return {"f1_score": results[0].scores.f1}
    if edition.year == 2023:  # its organisers scored each dataset in a run of its own
        return {f"{result.level}_f1_score": result.scores.f1 for result in results}

    task_numbers = {level: number for number, level in enumerate(edition.levels, start=1)}
    for result in results:
        official[f"task{task_numbers.get(result.level, 1)}_f1_score"] = result.scores.f1
    errors = [
        diarisation_errors(pair.truth["paragraph-authors"], pair.solution["paragraph-authors"])
        for pair in pairs
        if pair.level == AUTHORS_LEVEL
    ]
    if errors:  # PAN reports one minus each error rate, so that higher is better
        official["task2_der"] = 1 - fmean(error.diarisation for error in errors)
        official["task2_jer"] = 1 - fmean(error.jaccard for error in errors)
    return dict(sorted(official.items()))
