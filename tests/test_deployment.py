import os
import re
import shlex
import tarfile

import jsonschema
import pytest
import ray
import typer
import yaml
from ray.autoscaler._private.util import prepare_config, validate_config
from support import ROOT

import scd_ray
from scd_ray.cli import app

RAY_JOB = (ROOT / "k8s/rayjob.yaml").read_text()


def strict(schema):
    """As an API server validates: a field that the schema does not name is an error."""
    if isinstance(schema, dict):
        if isinstance(schema.get("properties"), dict) and "type" in schema:
            schema.setdefault("additionalProperties", False)
        for value in schema.values():
            strict(value)
    return schema


@pytest.fixture(scope="module")
def ray_job_schema():
    if "SCD_RAY_KUBERAY_CRDS" not in os.environ:
        pytest.skip("set SCD_RAY_KUBERAY_CRDS to a tar archive of KubeRay's resource definitions")
    with tarfile.open(os.environ["SCD_RAY_KUBERAY_CRDS"]) as archive:
        name = next(name for name in archive.getnames() if name.endswith("ray.io_rayjobs.yaml"))
        versions = yaml.load(archive.extractfile(name), yaml.CSafeLoader)["spec"]["versions"]
    schema = strict(next(v for v in versions if v["name"] == "v1")["schema"]["openAPIV3Schema"])
    return jsonschema.Draft4Validator(schema)


def test_the_ray_job_is_valid(ray_job_schema):
    assert [error.message for error in ray_job_schema.iter_errors(yaml.safe_load(RAY_JOB))] == []


@pytest.mark.parametrize("field", ["shutdownAfterJobFinishes", "authOptions", "runAsNonRoot"])
def test_a_misspelt_field_is_not(ray_job_schema, field):
    assert not ray_job_schema.is_valid(yaml.safe_load(RAY_JOB.replace(field, field[:-1])))


def test_the_ray_job_matches_this_release():
    spec = yaml.safe_load(RAY_JOB)["spec"]
    assert spec["rayClusterSpec"]["rayVersion"] == ray.__version__
    assert set(re.findall(r"scd-ray:(\S+)", RAY_JOB)) == {scd_ray.__version__}
    _, command, *arguments = shlex.split(spec["entrypoint"])
    options = typer.main.get_command(app).commands[command].make_context(command, arguments).params
    group = spec["rayClusterSpec"]["workerGroupSpecs"][0]
    cores = int(group["template"]["spec"]["containers"][0]["resources"]["limits"]["cpu"])
    assert options["workers"] == group["replicas"] * cores


def test_the_launcher_file_passes_rays_validation():
    config = prepare_config(yaml.safe_load((ROOT / "cluster/aws.yaml").read_text()))
    validate_config(config)
    assert config["head_setup_commands"] == config["worker_setup_commands"] == []
    assert all(
        "IamInstanceProfile" in n["node_config"] for n in config["available_node_types"].values()
    )
    with pytest.raises(jsonschema.ValidationError):
        validate_config(config | {"max_worker": 1})
