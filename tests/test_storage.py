"""Test folders on disk and in S3: listing, reading, writing, locking and the choice of client."""

import os
import subprocess
import sys
import time

import certifi
import pytest
from s3_server import amazon_like_proxy
from support import run, solutions, summary, upload

from scd_ray.errors import RunError, StorageError, UsageError
from scd_ray.storage import folder_at, lease
from scd_ray.storage.s3_clients import obstore_client


@pytest.fixture(params=["disk", pytest.param("s3", marks=pytest.mark.slow)])
def folder(request, tmp_path):
    return folder_at(tmp_path if request.param == "disk" else request.getfixturevalue("bucket"))


def test_files_are_written_listed_read_and_deleted(folder):
    names = ["a b+%é.txt", "deep/er/b"]
    for name in names:
        folder.write(name, b"0123456789")
    assert sorted(entry.name for entry in folder.entries()) == names
    assert [entry.name for entry in folder.entries("deep")] == ["deep/er/b"]
    with folder.open(names[0]) as stream:
        stream.seek(-3, os.SEEK_END)
        assert stream.read() == b"789"
    before = folder.entry(names[0])
    folder.write(names[0], b"new")
    assert folder.entry(names[0]).version != before.version
    folder.delete(names[0])
    folder.delete(names[0])
    assert folder.entry(names[0]) is None
    with pytest.raises(FileNotFoundError):
        folder.read(names[0])


def test_a_lock_keeps_others_out_until_released(folder):
    with (
        folder.lock("state/lock"),
        pytest.raises(UsageError, match="another run"),
        folder.lock("state/lock"),
    ):
        pass
    with folder.lock("state/lock") as check:
        check()


def test_an_abandoned_lease_is_taken_over_and_a_lost_one_is_noticed(bucket, monkeypatch):
    monkeypatch.setattr(lease, "ABANDONED_SECONDS", 1)
    folder = folder_at(bucket)
    folder.write("lock", b"a run that died")
    with folder.lock("lock") as check:
        check()
        folder.write("lock", b"a newer run")
        time.sleep(0.1)
        with pytest.raises(RunError, match="took over"):
            check()
    assert folder.read("lock") == b"a newer run"


def test_a_listing_of_several_pages_is_whole(bucket):
    folder = folder_at(bucket)
    folder.each(lambda number: folder.write(str(number), b"x"), range(1100))
    assert sorted(int(entry.name) for entry in folder.entries()) == list(range(1100))


def test_a_failed_write_leaves_nothing(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(StorageError):
        folder_at(tmp_path).write("taken", b"x")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/a").touch()
    (tmp_path / "in/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in/circle").symlink_to(tmp_path / "in")
    assert [entry.name for entry in folder_at(tmp_path / "in").entries()] == ["link/a"]


def test_folders_that_link_to_each_other_list_each_file_once(tmp_path):
    for name in "abcde":
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").touch()
        for other in "abcde":
            (tmp_path / name / f"to-{other}").symlink_to(tmp_path / other)
    assert sorted(e.name for e in folder_at(tmp_path).entries()) == [f"{n}/file" for n in "abcde"]
    assert len(list(folder_at(tmp_path / "a").entries())) == 5


def test_odd_keys_do_not_go_astray(s3, bucket):
    folder = folder_at(bucket)
    assert folder.client == "obstore"
    for odd in ("a%41 é?#", "a//b", "tab\tbed"):
        folder.write(odd, odd.encode())
        assert folder.read(odd) == odd.encode()
    key = f"{bucket.removeprefix('s3://tests/')}/a%41 é?#"
    assert s3.get_object(Bucket="tests", Key=key)["Body"].read() == "a%41 é?#".encode()


def test_amazons_buckets_are_addressed_in_their_own_region():
    code = "from scd_ray.storage.s3_clients import *; print(bucket_address('b-1', 'af-south-1'))"
    amazon = {name: value for name, value in os.environ.items() if name != "AWS_ENDPOINT_URL"}
    address = subprocess.check_output([sys.executable, "-c", code], env=amazon, text=True)
    assert address.strip() == "https://b-1.s3.af-south-1.amazonaws.com"


@pytest.mark.parametrize("client", ["obstore", "boto3"])
def test_a_role_limited_to_its_prefixes_outlasts_a_burst_of_throttling(
    problems, bucket, tmp_path, client
):
    upload(problems, f"{bucket}/in")
    run("predict", "-i", problems, "-o", tmp_path)
    prefixes = [f"{bucket.removeprefix('s3://tests/')}/{name}/" for name in ("in", "out")]
    with amazon_like_proxy(os.environ["AWS_ENDPOINT_URL"], prefixes) as (endpoint, answers):
        variables = {"AWS_ENDPOINT_URL": endpoint} | ({"AWS_ODD": ""} if client == "boto3" else {})
        run("predict", "-i", f"{bucket}/in", "-o", f"{bucket}/out", env=os.environ | variables)
    assert min(answers[status] for status in (403, 409, 503)) > 0
    assert summary(f"{bucket}/out")["s3_client"] == client
    assert solutions(f"{bucket}/out") == solutions(tmp_path)


@pytest.mark.parametrize(
    ("variable", "value", "uses_obstore"),
    [
        ("AWS_ENDPOINT_URL_S3", "{AWS_ENDPOINT_URL}", True),
        ("AWS_CA_BUNDLE", certifi.where(), True),
        ("AWS_S3_EXPRESS", "", False),
        ("ALL_PROXY", "http://127.0.0.1:9", False),
    ],
)
def test_obstore_goes_where_boto3_does_or_nowhere(s3, monkeypatch, variable, value, uses_obstore):
    monkeypatch.setenv(variable, value.format_map(os.environ))
    key = f"other/{variable}"
    if store := obstore_client.__wrapped__("tests"):
        store.put(key, b"x")
    assert s3.list_objects_v2(Bucket="tests", Prefix=key)["KeyCount"] == int(uses_obstore)
