"""Score a folder of solutions against its truth, as PAN does but skipping nothing."""

import re
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from scd_ray.errors import DocumentError, UsageError
from scd_ray.pan.editions import Edition, edition_of, level_folders, level_of
from scd_ray.pan.measures import Answer, Scores, confusions, diarisation_errors, f1_interval, macro
from scd_ray.pan.problems import TRUTH, read_json
from scd_ray.storage import Folder


class Line(NamedTuple):
    level: str
    task: str
    documents: int
    scores: Scores
    interval: tuple[float, float]


@dataclass(frozen=True)
class Evaluation:
    edition: Edition
    faults: list[str]  # if there are any, there are no scores
    lines: list[Line]
    official: dict[str, float]

    def result_file(self) -> bytes:
        measures = (
            f'measure{{\n  key: "{key}"\n  value: "{value}"\n}}\n'
            for key, value in self.official.items()
        )
        return "".join(measures).encode()


def evaluate(solutions: Folder, truth: Folder, year: int | None = None) -> Evaluation:
    names = sorted(entry.name for entry in truth.entries())
    files = list(filter(None, map(TRUTH.fullmatch, names)))
    if not files:
        raise UsageError(f"there is no truth-problem-N.json in {truth.address}")
    present = {entry.name for entry in solutions.entries()}
    if not present:
        raise UsageError(f"the solutions folder {solutions.address} is missing or empty")
    splits = level_folders(f"{file['folder']}{file['problem']}" for file in files)

    files = [f for f in files if not level_of(f[0]) or f["folder"] == f"{splits[level_of(f[0])]}/"]

    def solution_of(file: re.Match[str]) -> str:
        """Mirroring the truth's folders, or without the split's, as PAN has it from 2025."""
        name, level = f"solution-{file['problem']}.json", level_of(file[0])
        return (
            f"{level}/{name}"
            if level and file["folder"] + name not in present
            else file["folder"] + name
        )

    truths = truth.each(lambda file: _read_truth(truth, file[0]), files)
    edition = edition_of(year or _guess_year({level_of(file[0]) for file in files}, truths))

    def read_solution(pair: tuple[re.Match[str], Answer]) -> Answer | str:
        file, true = pair
        name = solution_of(file)
        try:
            return _checked(
                read_json(solutions, name), true, edition.tasks(level_of(file[0])), file[0]
            )
        except FileNotFoundError:
            return f"{name}: missing"
        except DocumentError as error:
            return f"{name}: {error}"

    given = solutions.each(read_solution, zip(files, truths, strict=True))
    if faults := [answer for answer in given if isinstance(answer, str)]:
        return Evaluation(edition, faults, [], {})
    levels: dict[str, list[tuple[Answer, Answer]]] = defaultdict(list)
    for file, true, answer in zip(files, truths, given, strict=True):
        assert not isinstance(answer, str)
        levels[level_of(file[0])].append((true, answer))
    lines = [
        _line(edition, level, task, pairs)
        for level, pairs in levels.items()
        for task in edition.tasks(level)
    ]
    return Evaluation(edition, [], lines, _official(edition, lines, levels.get("dataset2", [])))


def _read_truth(folder: Folder, name: str) -> Answer:
    try:
        return read_json(folder, name)
    except DocumentError as error:
        raise UsageError(f"{folder.address_of(name)}: {error}") from error


def _guess_year(levels: set[str], truths: list[Answer]) -> int:
    has_authors = all("paragraph-authors" in truth for truth in truths)
    if levels == {""}:
        return (
            2021
            if has_authors
            else 2020
            if all("multi-author" in truth for truth in truths)
            else 2023
        )
    if levels & {"dataset-narrow", "dataset-wide"}:
        return 2020
    return 2024 if levels & {"easy", "medium", "hard"} else 2022 if has_authors else 2023


def _checked(solution: Answer, truth: Answer, tasks: tuple[str, ...], truth_name: str) -> Answer:
    for task in tasks:
        if task not in truth:
            raise UsageError(f'{truth_name} has no "{task}"; is --edition right?')
        value = solution.get(task)
        if task == "multi-author":
            if value not in (0, 1):
                raise DocumentError(f'"{task}" must be 0 or 1')
        elif not isinstance(value, list) or not all(
            isinstance(v, int) and abs(v) < 2**31 for v in value
        ):
            raise DocumentError(f'"{task}" must be a list of whole numbers')
        elif len(value) != len(truth[task]):
            raise DocumentError(
                f'"{task}" has {len(value)} values, and the truth has {len(truth[task])}'
            )
    return solution


def _line(edition: Edition, level: str, task: str, pairs: list[tuple[Answer, Answer]]) -> Line:
    counts = confusions([true for true, _ in pairs], [given for _, given in pairs], task)
    labels = edition.labels(task)
    return Line(
        level, task, len(pairs), macro(counts.sum(axis=0), labels), f1_interval(counts, labels)
    )


def _official(
    edition: Edition, lines: list[Line], second: list[tuple[Answer, Answer]]
) -> dict[str, float]:
    if edition.year <= 2021:
        # Micro F1, the measure of 2020, is accuracy.
        measure = "accuracy" if edition.year == 2020 else "f1"
        return {
            f"task{number}_score": fmean(
                getattr(line.scores, measure) for line in lines if line.task == task
            )
            for number, task in enumerate(edition.tasks(""), start=1)
        }
    if edition.year == 2023 and len(lines) == 1:
        return {"f1_score": lines[0].scores.f1}
    if edition.year == 2023:  # its organisers scored each dataset in a run of its own
        return {f"{line.level}_f1_score": line.scores.f1 for line in lines}
    numbers = {level: number for number, level in enumerate(edition.levels, start=1)}
    official = {f"task{numbers.get(line.level, 1)}_f1_score": line.scores.f1 for line in lines}
    if second:
        errors = [
            diarisation_errors(t["paragraph-authors"], s["paragraph-authors"]) for t, s in second
        ]
        official["task2_der"], official["task2_jer"] = (
            1 - fmean(e) for e in zip(*errors, strict=True)
        )
    return dict(sorted(official.items()))
