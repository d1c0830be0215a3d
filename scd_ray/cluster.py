"""Join a Ray cluster, or start a private one that listens on loopback and contacts nothing."""

import copy
import logging
import os
import secrets
import site
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from scd_ray.errors import RunError, UsageError

Argument = TypeVar("Argument")
Result = TypeVar("Result")
_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
ONE_THREAD_VARIABLES = dict.fromkeys(
    ("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "OPENBLAS_NUM_THREADS"), "1"
)
# Each of the threads that wait for S3 would otherwise keep a heap of its own.
_WORKER_VARIABLES = {**ONE_THREAD_VARIABLES, "MALLOC_ARENA_MAX": "2"}
# In characters. Ray's sockets lie deep inside the folder, and their paths may have only 107.
_LONGEST_TEMP_PATH = 20


class RayUnavailableError(RunError):
    """A private Ray could not be started."""


def in_ray_job() -> bool:
    """Tell whether this process was started by `ray job submit`."""
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def usable_cores() -> int:
    """Return the number of cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def cluster_cores() -> int:
    """Return the number of cores in the running Ray cluster, and at least 1."""
    import ray

    return max(1, int(ray.cluster_resources().get("CPU", 0)))


@contextmanager
def ray_running(address: str | None, workers: int | None) -> Iterator[int]:
    """Keep Ray running within the block, and yield the number of workers to use.

    It joins the cluster at `address`, or the one that runs this Ray job. Otherwise it starts a
    private one.
    """
    with ExitStack() as stack:
        # Under `uv run`, Ray would otherwise build a new environment for its workers.
        stack.enter_context(_environment_variable("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0"))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        if address or in_ray_job():
            _join(address or "auto")
        else:
            _start_private(workers, stack)
        import ray

        stack.callback(ray.shutdown)
        yield workers or cluster_cores()


def map_on_ray(
    work: Callable[[Argument], Result],
    items: list[Argument],
    address: str | None,
    workers: int | None,
) -> list[Result]:
    """Call `work` on each item as a Ray task, and return the results in order."""
    with ray_running(address, workers):
        import ray

        remote: Any = ray.remote(lambda item: work(item))
        # Copied out, since the object store goes when Ray does.
        return copy.deepcopy(ray.get([remote.remote(item) for item in items]))


def _join(address: str) -> None:
    """Connect to a running cluster."""
    if address.startswith(("http:", "https:", "ray:")):
        raise UsageError(
            f"--address takes auto or the head's host:port; to reach {address}, use ray job submit"
        )
    import ray

    # A job's own runtime environment may set the same variables, and Ray refuses to merge them.
    environment = None if in_ray_job() else {"env_vars": _WORKER_VARIABLES}
    try:
        ray.init(address, runtime_env=environment, **_QUIET)
    except (ConnectionError, ValueError, ray.exceptions.AuthenticationError) as error:
        raise UsageError(f"cannot join Ray at {address}: {str(error).splitlines()[0]}") from error


def _start_private(workers: int | None, stack: ExitStack) -> None:
    """Start Ray on this machine for this user alone. `stack` removes its files afterwards."""
    os.environ.update(
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # means "loopback only", on Linux too
        RAY_USAGE_STATS_ENABLED="0",
        RAY_USAGE_STATS_REPORT_URL="http://127.0.0.1:9/",
        RAY_AUTH_MODE="token",  # keeps this machine's other users out
        RAY_AUTH_TOKEN=secrets.token_hex(32),
        # Ray would wait for spare workers, which lack the environment below and are never used.
        RAY_prestart_worker_first_driver="0",
        RAY_enable_worker_prestart="0",
        PYTHONUSERBASE=site.getuserbase(),
    )
    import ray

    real_home = str(Path.home())
    temp = tempfile.gettempdir()
    if len(temp) > _LONGEST_TEMP_PATH:
        temp = "/tmp"
    try:
        # Only this user may look into it, and it goes when Ray does.
        ray_folder = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="ray", dir=temp, ignore_cleanup_errors=True)
        )
        # A head asks the clouds' metadata addresses where it runs, unless this is in its home.
        Path(ray_folder, "ray_bootstrap_config.yaml").write_text("{}")
        with _environment_variable("HOME", ray_folder):
            ray.init(
                "local",
                num_cpus=workers,
                include_dashboard=False,
                # The workers need the real home, for AWS credentials.
                runtime_env={"env_vars": {"HOME": real_home, **_WORKER_VARIABLES}},
                _temp_dir=ray_folder,
                **_QUIET,
            )
    except Exception as error:  # Ray has no one kind of error for this
        cause = f"{error}\n".splitlines()[0] or type(error).__name__
        raise RayUnavailableError(f"Ray cannot start here: {cause}") from error


@contextmanager
def _environment_variable(name: str, value: str) -> Iterator[None]:
    """Set an environment variable within the block, and then restore it."""
    before = os.environ.get(name)
    os.environ[name] = value
    try:
        yield
    finally:
        if before is None:
            del os.environ[name]
        else:
            os.environ[name] = before
