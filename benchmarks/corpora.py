"""What the benchmarks share: the corpora, and the command run as a process."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from scd_ray.pan.problems import Problem, training_problems
from scd_ray.storage import folder_at

SCD_RAY = [sys.executable, "-m", "scd_ray"]


def corpus(name: str) -> Path:
    path = Path(os.environ.get("SCD_RAY_CORPORA", ""), name)
    if "SCD_RAY_CORPORA" not in os.environ or not path.exists():
        print(f"Skipped: set SCD_RAY_CORPORA to a folder that holds {name}")
        sys.exit(0)
    return path


def problems(name: str) -> list[Problem]:
    return training_problems(folder_at(corpus(name)))[0]


def run(*arguments: object) -> float:
    """Seconds that the command took."""
    started = time.perf_counter()
    subprocess.run([*SCD_RAY, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - started


def json_lines(path: Path) -> list[dict]:
    return list(map(json.loads, path.read_bytes().splitlines()))


def read_sources(split: str, folder: str = "prose/sources") -> list[dict]:
    return [
        text | {"genre": path.stem}
        for path in sorted(corpus(folder).glob("*.jsonl"))
        for text in json_lines(path)
        if text["split"] == split
    ]
