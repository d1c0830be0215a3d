"""`predict` on a private Ray, in good times and bad."""

import os
import signal
import subprocess
import sys
import textwrap
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
from s3_server import faulty_proxy
from support import EXAMPLES, predict, run, solutions, summary, upload, wait_for, write_problems

from scd_ray.batch.journal import Journal

pytestmark = pytest.mark.ray


@pytest.fixture(scope="module")
def clean(problems, tmp_path_factory):
    out = tmp_path_factory.mktemp("clean")
    run("predict", "-i", problems, "-o", out)
    assert summary(out)["workers"] == 0
    return out


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Enough documents to be interrupted, and their solutions."""
    folder = tmp_path_factory.mktemp("large")
    run("predict", "-i", write_problems(folder / "in", 9000), "-o", folder / "out")
    return folder / "in", solutions(folder / "out")


def in_mid_run(process, out):
    """Waits for a first batch to be done, and gives the run's processes."""
    wait_for(lambda: list(out.glob(".scd-ray/journal/*/*.parquet")) or process.poll() is not None)
    return psutil.Process(process.pid).children(recursive=True)


def alive(processes):
    living = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            living += [process] if process.status() != psutil.STATUS_ZOMBIE else []
    return living


def test_pan21_on_ray_and_s3_equals_one_process(corpora, bucket, tmp_path):
    source = corpora / "pan21/validation"
    run("predict", "-i", source, "-o", tmp_path / "one", "--model", "pan21")
    for documents, out in (
        (source, tmp_path / "ray"),
        (upload(source, f"{bucket}/in"), f"{bucket}/out"),
    ):
        run("predict", "-i", documents, "-o", out, "--model", "pan21", "--workers", 2)
        assert (summary(out)["scored"], summary(out)["workers"]) == (2400, 2)
        assert solutions(out) == solutions(tmp_path / "one")
    one, ray = (
        pd.read_parquet(tmp_path / name / "results.parquet")
        .drop(columns="run")
        .sort_values("document", ignore_index=True)
        for name in ("one", "ray")
    )
    pd.testing.assert_frame_equal(one, ray, check_exact=True)


def test_an_unreliable_s3_is_survived(problems, clean, bucket):
    upload(problems, f"{bucket}/in")
    with faulty_proxy(os.environ["AWS_ENDPOINT_URL"], 0.1) as (endpoint, faults):
        run(
            "predict",
            "-i",
            f"{bucket}/in",
            "-o",
            f"{bucket}/out",
            "--workers",
            2,
            env=os.environ | {"AWS_ENDPOINT_URL": endpoint},
        )
    assert min(faults[kind] for kind in ("503", "dropped", "unanswered", "cut off")) > 0
    assert solutions(f"{bucket}/out") == solutions(clean)


def test_a_killed_worker_and_an_overlapping_run_change_nothing(large, started, tmp_path):
    process = started("predict", "-i", large[0], "-o", tmp_path, "--workers", 2)
    workers = [
        p for p in alive(in_mid_run(process, tmp_path)) if "ShardActor" in " ".join(p.cmdline())
    ]
    workers[0].kill()
    assert (
        "another run is writing"
        in run("predict", "-i", large[0], "-o", tmp_path, "--model", "pan21", status=2).stderr
    )
    assert process.wait(200) == 0, process.stdout.read()
    assert solutions(tmp_path) == large[1]


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 3)]
)
def test_a_stopped_driver_leaves_no_processes_and_loses_no_work(
    large, started, tmp_path, stop, status
):
    process = started("predict", "-i", large[0], "-o", tmp_path, "--workers", 1)
    children = in_mid_run(process, tmp_path)
    workers = [child for child in alive(children) if "ShardActor" in " ".join(child.cmdline())]
    process.send_signal(stop)
    assert process.wait(60) == status, process.stdout.read()
    # After a kill, Ray's helpers wait a minute for their head before they give up.
    wait_for(lambda: not alive(children if stop == signal.SIGINT else workers), 20)
    run("predict", "-i", large[0], "-o", tmp_path)
    assert 0 < summary(tmp_path)["unchanged"] < 9000
    assert solutions(tmp_path) == large[1]


def test_a_document_that_kills_its_process_is_isolated(problems, clean, tmp_path):
    # Every Python process of the run dies on opening one file.
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "sys.addaudithook(lambda event, args: event == 'open' and "
        "str(args[0]).endswith('/problem-17.txt') and os._exit(9))"
    )
    fatal = os.environ | {"PYTHONPATH": str(tmp_path)}
    run("predict", "-i", problems, "-o", tmp_path / "out", "--workers", 2, env=fatal, status=1)
    failed = pd.read_parquet(tmp_path / "out/results.parquet").dropna(subset="error")
    assert list(failed.document) == ["problem-17.txt"]
    assert "killed the process" in failed.error.iloc[0]
    assert solutions(tmp_path / "out") | {"solution-problem-17.json": b""} == solutions(clean) | {
        "solution-problem-17.json": b""
    }
    run("predict", "-i", problems, "-o", tmp_path / "out", env=fatal)


def test_workers_that_die_on_everything_get_no_document_blamed(problems, tmp_path):
    # Each process dies on opening any document.
    out = tmp_path / "out"
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "sys.addaudithook(lambda event, args: event == 'open' and '/problem-' in str(args[0]) and "
        "sys.argv[0].endswith('worker.py') and os._exit(9))"
    )
    fatal = os.environ | {"PYTHONPATH": str(tmp_path)}
    result = run("predict", "-i", problems, "-o", out, "--workers", 1, env=fatal, status=3)
    assert "keep dying" in result.stderr
    run("predict", "-i", problems, "-o", out)
    assert (summary(out)["scored"], summary(out)["failed"]) == (120, 0)


def python(code, **options):
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)], capture_output=True, text=True, **options
    )
    assert result.returncode == 0, result.stderr


def test_a_private_ray_is_told_to_contact_nothing(tmp_path):
    bare = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    python(
        """
        import os, pathlib, sys
        from scd_ray.cluster import ray_running

        class Recorder:
            # Stands in for Ray, so that a lapse sends no real probe.
            def __getattr__(self, name):
                if name == "__spec__":  # asked on import, which is when Ray reads this
                    seen.setdefault("at import", dict(os.environ))
                return dict

            def init(self, address, **options):
                config = pathlib.Path.home() / "ray_bootstrap_config.yaml"
                seen.update(os.environ, address=address, config=config.read_text(), **options)

        seen, home = {}, os.environ["HOME"]
        sys.modules["ray"] = Recorder()
        with ray_running(None, 2):
            assert os.environ["HOME"] == home
        assert seen["at import"]["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"
        assert (seen["address"], seen["config"]) == ("local", "{}")
        assert seen["include_dashboard"] is False
        assert seen["RAY_USAGE_STATS_ENABLED"] == seen["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] == "0"
        assert seen["RAY_USAGE_STATS_REPORT_URL"].startswith("http://127.0.0.1")
        assert seen["RAY_AUTH_MODE"] == "token" and len(seen["RAY_AUTH_TOKEN"]) == 64
        assert seen["HOME"] != home == seen["runtime_env"]["env_vars"]["HOME"]
        """,
        env=bare | {"HOME": str(tmp_path)},
    )
    assert not list(tmp_path.iterdir())


def test_a_table_on_ray_leaves_nothing_behind(problems, tmp_path):
    texts = {path.name: path.read_text() for path in problems.glob("problem-*")}
    pd.DataFrame({"id": list(texts), "text": list(texts.values())}).to_parquet(
        tmp_path / "t.parquet"
    )
    home = tmp_path / "home"
    home.mkdir()
    # Too long for Ray's sockets.
    (temp := tmp_path / ("t" * 100)).mkdir()
    before = set(Path("/tmp").glob("ray*"))
    run(
        "predict",
        "-i",
        tmp_path / "t.parquet",
        "-o",
        tmp_path / "ray",
        "--workers",
        2,
        env=os.environ | {"HOME": str(home), "TMPDIR": str(temp)},
    )
    run("predict", "-i", tmp_path / "t.parquet", "-o", tmp_path / "one")
    assert solutions(tmp_path / "ray") == solutions(tmp_path / "one") != {}
    assert not [*home.iterdir(), *temp.iterdir(), *set(Path("/tmp").glob("ray*")) - before]


def test_add_analysis():
    python(f"""
        import ray, scd_ray, warnings
        ray.init("local", num_cpus=2, include_dashboard=False)
        text = open({str(EXAMPLES / "two-authors.txt")!r}).read()
        dataset = ray.data.from_items([{{"n": 1, "body": text}}, {{"n": 2, "body": ""}}])
        with warnings.catch_warnings(record=True) as warned:
            scored = scd_ray.add_analysis(dataset.repartition(2), "body", workers=2)
        rows = scored.map(lambda row: row).take_all()
        assert not warned
        good, bad = sorted(rows, key=lambda row: row["n"])
        assert list(good["changes"]) == scd_ray.load().analyze(text).changes
        assert good["body"] == text
        assert (bad["status"], bad["error"]) == ("failed", "the document is empty")
    """)


def test_a_broken_off_run_finishes_where_ray_cannot_start(problems, clean, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "record", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            predict(problems, tmp_path / "out")
    (tmp_path / "ray.py").write_text("def init(*_, **__): raise OSError('no room')")
    no_ray = os.environ | {"PYTHONPATH": str(tmp_path)}
    command = ("predict", "-i", problems, "-o", tmp_path / "out")
    assert "no room" in run(*command, "--workers", 1, env=no_ray, status=3).stderr
    assert "going on in this process" in run(*command, env=no_ray).stderr
    assert solutions(tmp_path / "out") == solutions(clean)
