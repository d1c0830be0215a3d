import os
import time

import certifi
import pytest

from scd_ray.errors import RunError, StorageError, UsageError
from scd_ray.storage import folder_at, lease
from scd_ray.storage.s3_clients import Shortcut, shortcut


@pytest.fixture(params=["disk", "s3"])
def folder(request, tmp_path):
    return folder_at(tmp_path if request.param == "disk" else request.getfixturevalue("bucket"))


def test_files_are_written_listed_read_and_deleted(folder):
    names = ["a b+%é.txt", "deep/er/b"]
    for name in names:
        folder.write(name, b"0123456789")
    assert sorted(entry.name for entry in folder.entries()) == names
    assert [entry.name for entry in folder.entries("deep")] == ["deep/er/b"]
    with folder.open(names[0]) as stream:
        stream.seek(-3, 2)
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


def test_whole_objects_take_the_shortcut_and_odd_keys_do_not_go_astray(s3, bucket):
    folder, quick = folder_at(bucket), shortcut("tests")
    before = quick.successes
    folder.write("a%41 é?#", b"")
    assert (folder.read("a%41 é?#"), quick.successes) == (b"", before + 2)
    key = f"{bucket.removeprefix('s3://tests/')}/a%41 é?#"
    assert s3.head_object(Bucket="tests", Key=key)["ContentLength"] == 0
    for odd in ("a//b", "tab\tbed"):
        folder.write(odd, odd.encode())
        assert folder.read(odd) == odd.encode()
    assert quick.attempt(f"/{key}", lambda store: "another object") is None
    assert quick.successes == before + 2


@pytest.mark.parametrize(
    ("variable", "value", "taken"),
    [
        ("AWS_ENDPOINT_URL_S3", "{AWS_ENDPOINT_URL}", True),
        ("AWS_CA_BUNDLE", certifi.where(), True),
        ("AWS_S3_EXPRESS", "", False),
        ("ALL_PROXY", "http://127.0.0.1:9", False),
    ],
)
def test_the_shortcut_goes_where_boto3_does_or_nowhere(s3, monkeypatch, variable, value, taken):
    monkeypatch.setenv(variable, value.format_map(os.environ))
    key = f"other/{variable}"
    assert bool(Shortcut("tests").attempt(key, lambda store: store.put(key, b"x"))) == taken
    assert s3.list_objects_v2(Bucket="tests", Prefix=key)["KeyCount"] == taken
