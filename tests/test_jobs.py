"""The commands in jobs/, against a head and two worker nodes. The tests run in order."""

import gzip
import json
import os
import random
import secrets
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest
from support import (
    ROOT,
    free_port,
    paragraph,
    run,
    solutions,
    summary,
    upload,
    wait_for,
    write_problems,
)

import scd_ray
from scd_ray.storage import folder_at

pytestmark = pytest.mark.ray


def kill(node):
    with suppress(psutil.NoSuchProcess):
        for process in [
            psutil.Process(node.pid),
            *psutil.Process(node.pid).children(recursive=True),
        ]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    node.wait()


@pytest.fixture(scope="module")
def cluster(s3):
    port, dashboard = free_port(), free_port()
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(16),
        "RAY_API_SERVER_ADDRESS": f"http://127.0.0.1:{dashboard}",
    }
    nodes = []

    def start(*command):
        nodes.append(subprocess.Popen(command, env=env))

    def living_nodes():
        request = urllib.request.Request(
            f"http://127.0.0.1:{dashboard}/api/v0/nodes",
            headers={"Authorization": f"Bearer {env['RAY_AUTH_TOKEN']}"},
        )
        with suppress(OSError), urllib.request.urlopen(request) as response:
            return response.read().count(b'"ALIVE"')

    def add_node():
        start(sys.executable, ROOT / "tests/worker_node.py", f"127.0.0.1:{port}")
        wait_for(lambda: living_nodes() == len(nodes), 40)

    with tempfile.TemporaryDirectory() as scratch:
        try:
            start(
                *("ray", "start", "--head", "--block", "--object-store-memory=200000000"),
                f"--dashboard-agent-listen-port={free_port()}",
                f"--port={port}",
                f"--dashboard-port={dashboard}",
                "--num-cpus=0",
                f"--temp-dir={scratch}",
                "--disable-usage-stats",
            )
            wait_for(living_nodes)
            yield SimpleNamespace(env=env, nodes=nodes, add_node=add_node)
        finally:
            for node in nodes:
                kill(node)


def submit(cluster, script, *arguments):
    command = [ROOT / "jobs" / script, *map(str, arguments)]
    return subprocess.Popen(
        command, env=cluster.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def succeeds(job):
    log = job.communicate(timeout=300)[0]
    assert job.returncode == 0, log
    return log


def test_the_cluster_wants_its_token(cluster):
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(f"{cluster.env['RAY_API_SERVER_ADDRESS']}/api/jobs/")


def test_a_failed_job_exits_non_zero(cluster, bucket):
    job = submit(cluster, "score.sh", f"{bucket}/no such; $folder", f"{bucket}/out")
    assert "no such; $folder is missing or empty" in job.communicate(timeout=300)[0]
    assert job.returncode != 0


def scores_on(node):
    with suppress(psutil.NoSuchProcess):
        processes = psutil.Process(node.pid).children(recursive=True)
        return any(
            "ShardActor" in (name := " ".join(p.cmdline())) and ".submit" in name for p in processes
        )


def test_a_job_waits_for_a_node_and_one_that_joins_late_gets_work(cluster, bucket, tmp_path):
    rng = random.Random(0)
    texts = ["\n".join(paragraph(rng.randrange(3), rng) for _ in range(7)) for _ in range(200)]
    rows = "".join(json.dumps({"id": n, "text": texts[n % 200]}) + "\n" for n in range(60_000))
    folder_at(bucket).write("in/t.jsonl.gz", gzip.compress(rows.encode(), 1))
    job = submit(cluster, "score.sh", f"{bucket}/in", f"{bucket}/out", "--table-only")
    assert any("free CPU" in line for line in job.stdout)
    for _ in range(2):
        cluster.add_node()
        wait_for(lambda: scores_on(cluster.nodes[-1]), 60)
    succeeds(job)
    assert (summary(f"{bucket}/out")["scored"], summary(f"{bucket}/out")["workers"]) == (60_000, 2)


def test_train_tune_and_score(cluster, problems, bucket, tmp_path):
    source = upload(problems, f"{bucket}/in")
    succeeds(submit(cluster, "train.sh", "pan21", source, f"{bucket}/trained", "--set", "epochs=1"))
    assert scd_ray.load(f"{bucket}/trained").manifest.settings["epochs"] == 1

    succeeds(
        submit(
            cluster,
            "tune.sh",
            "pan21",
            source,
            f"{bucket}/tuned",
            "--samples",
            2,
            "--set",
            "epochs=2",
        )
    )
    with folder_at(bucket).open("tuned/trials.parquet") as table:
        assert len(pd.read_parquet(table)) == 2

    succeeds(submit(cluster, "score.sh", source, f"{bucket}/out", "--model", f"{bucket}/tuned"))
    run("predict", "-i", problems, "-o", tmp_path, "--model", f"{bucket}/tuned")
    assert summary(f"{bucket}/out")["workers"] == 2
    assert solutions(f"{bucket}/out") == solutions(tmp_path)


def test_a_killed_node_loses_nothing(cluster, bucket, tmp_path):
    """Last, since it leaves the cluster a node short."""
    source = write_problems(tmp_path / "in", 1500)
    run("predict", "-i", source, "-o", tmp_path / "clean")
    job = submit(cluster, "score.sh", source, bucket)
    wait_for(
        lambda: (
            any(e.name.startswith("solution-") for e in folder_at(bucket).entries())
            or job.poll() is not None
        )
    )
    kill(cluster.nodes[1])
    assert not folder_at(bucket).entry("summary.json")
    succeeds(job)
    assert solutions(bucket) == solutions(tmp_path / "clean")
