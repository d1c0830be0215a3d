"""Ways to time things fairly."""

import os
import statistics
import subprocess
import time
from contextlib import contextmanager


def race(*contenders, rounds=5):
    """Each one's median seconds. They take turns, so that a busy spell hits them alike."""
    times = [[] for _ in contenders]
    for _ in range(rounds + 1):
        for contender, taken in zip(contenders, times, strict=True):
            started = time.perf_counter()
            contender()
            taken.append(time.perf_counter() - started)
    return [statistics.median(taken[1:]) for taken in times]


def scoring(model, texts):
    return lambda: sum(1 for _ in model.analyze_many(texts))


def process(*command):
    return lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True)


@contextmanager
def one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
