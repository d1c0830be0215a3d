"""Scoring leaves no trace outside its output."""

import os

import pytest
from support import EXAMPLES, run


@pytest.mark.parametrize("options", [(), ("--workers", 1)], ids=["one process", "Ray"])
@pytest.mark.ray
def test_a_run_leaves_an_empty_home_empty(tmp_path, options):
    (home := tmp_path / "home").mkdir()
    inherited = ("ORT_", "XDG_", "CI")  # ONNX Runtime also keeps quiet where it sees CI
    environment = {k: v for k, v in os.environ.items() if not k.startswith(inherited)}
    environment["HOME"] = str(home)
    run("predict", "-i", EXAMPLES, "-o", tmp_path / "out", *options, env=environment)
    assert list(home.rglob("*")) == []
