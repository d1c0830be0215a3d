import os
import shutil
import signal
import subprocess
import uuid
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright
from support import free_port, scd_ray_command, wait_for, write_problems

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
# Each of these starts a server, a browser, an office suite or a command in the background.
SLOW_FIXTURES = {"s3", "visit", "convert", "started"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("ray") or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def offline(tmp_path_factory):
    """Keep Ray and boto3 from contacting anything but this machine, and out of the real home."""
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    for name in [name for name in os.environ if name.startswith(("AWS_", "RAY_"))]:
        del os.environ[name]
    os.environ.update(
        HOME=str(home),
        XDG_CACHE_HOME=str(home / "cache"),
        RAY_USAGE_STATS_ENABLED="0",
        RAY_USAGE_STATS_REPORT_URL="http://127.0.0.1:9/",
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{free_port()}",
        AWS_ACCESS_KEY_ID="test",
        AWS_SECRET_ACCESS_KEY="test",
    )


@pytest.fixture(scope="session")
def s3(offline, tmp_path_factory):
    """A client of a real S3 server."""
    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS's weed on the PATH")
    from s3_server import seaweed

    with seaweed(tmp_path_factory.mktemp("s3"), os.environ["AWS_ENDPOINT_URL"]) as client:
        yield client


@pytest.fixture
def bucket(s3):
    """The address of a new prefix."""
    return f"s3://tests/{uuid.uuid4().hex}"


@pytest.fixture(scope="session")
def corpora():
    if "SCD_RAY_CORPORA" not in os.environ:
        pytest.skip("set SCD_RAY_CORPORA to a folder of unpacked corpora")
    return Path(os.environ["SCD_RAY_CORPORA"])


@pytest.fixture(scope="session")
def problems(tmp_path_factory):
    return write_problems(tmp_path_factory.mktemp("problems"), 120)


@pytest.fixture(scope="session", params=["general", "pan21"])
def shipped(request):
    import scd_ray

    return scd_ray.load(request.param)


@pytest.fixture(scope="session")
def general():
    import scd_ray

    return scd_ray.load()


@pytest.fixture
def started():
    """Starts commands in the background, and kills what is left of them."""
    processes = []

    def start(*arguments, **options):
        processes.append(
            subprocess.Popen(
                scd_ray_command(*arguments),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                # A shell's background job ignores Ctrl-C, and its children would inherit that.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                **options,
            )
        )
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        wait_for(lambda process=process: process.poll() is not None)


@pytest.fixture(scope="session")
def convert(tmp_path_factory):
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice")
    profile = f"-env:UserInstallation={tmp_path_factory.mktemp('office').as_uri()}"

    def convert(path, target):
        out = path.parent / "office"
        subprocess.run(
            ["soffice", profile, "--headless", "--convert-to", target, "--outdir", out, path],
            check=True,
            capture_output=True,
        )
        return out / f"{path.stem}.{target.partition(':')[0]}"

    return convert


@pytest.fixture(scope="module")
def visit():
    """Opens a page on a phone's screen, and checks that it fits and asks for nothing."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def visit(path, width=375):
            page = browser.new_page(viewport={"width": width, "height": 700})
            requests, messages = [], []
            page.on("request", lambda request: requests.append(request.url))
            page.on("console", lambda message: messages.append(message.text))
            page.goto(path.as_uri())
            assert (requests, messages) == ([path.as_uri()], [])
            assert page.locator("img").count() == 0
            assert page.locator("script").count() == page.locator("#documents").count()
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            return page

        yield visit
