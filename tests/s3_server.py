"""A real S3 server on loopback, and a proxy that makes it unreliable."""

import http.client
import random
import subprocess
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from support import free_port, wait_for


@contextmanager
def seaweed(folder, endpoint):
    ports = [
        f"-{part}.port{kind}={free_port()}"
        for part in ("master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    command = [
        *("weed", "server", "-s3", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
        *(f"-s3.port={urlsplit(endpoint).port}", f"-s3.port.grpc={free_port()}", *ports),
        *("-master.volumeSizeLimitMB=256", "-master.telemetry=false", "-s3.port.iceberg=0"),
    ]
    client = boto3.client(
        "s3", endpoint_url=endpoint, config=Config(retries={"total_max_attempts": 1})
    )

    def ready():
        assert server.poll() is None, (folder / "log").read_text()
        try:
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket="tests")
            return client.put_object(Bucket="tests", Key="ready", Body=b"x" * 5000)
        except (BotoCoreError, ClientError):
            return False

    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, cwd=folder) as server,
    ):
        try:
            wait_for(ready)
            yield client
        finally:
            server.kill()


@contextmanager
def faulty_proxy(endpoint, share):
    """Yields its address and the count of each fault that it has caused."""
    rng, faults = random.Random(0), Counter()

    def handle(request):
        fault = (
            rng.choice(["503", "dropped", "unanswered", "cut off"])
            if rng.random() < share
            else None
        )
        faults[fault] += 1
        request.close_connection = bool(fault)
        if fault == "503":
            request.refuse(503, "SlowDown")
        elif fault != "dropped":
            response = request.forward()
            if fault != "unanswered":
                request.answer(*response, bool(fault))

    with _proxy(endpoint, handle) as address:
        yield address, faults


@contextmanager
def amazon_like_proxy(endpoint, prefixes):
    """Answers as Amazon documents it for a role limited to some prefixes of the bucket.

    It also throttles for five seconds from the first document, and has the first conditional write
    conflict. Yields its address and the count of each refusal.
    """
    refusals, throttled_until = Counter(), []

    def handle(request):
        address = urlsplit(request.path)
        key = parse_qs(address.query).get("prefix", [unquote(address.path[len("/tests/") :])])[0]
        if "/problem-" in key and not throttled_until:
            throttled_until.append(time.monotonic() + 5)
        if not key.startswith(tuple(prefixes)):
            refusal = 403, "AccessDenied"
        elif throttled_until and time.monotonic() < throttled_until[0]:
            refusal = 503, "SlowDown"
        elif "If-None-Match" in request.headers and not refusals[409]:
            refusal = 409, "ConditionalRequestConflict"
        elif (response := request.forward())[0] == 404:
            refusal = 403, "AccessDenied"
        else:
            request.answer(*response)
            return
        refusals[refusal[0]] += 1
        request.refuse(*refusal)

    with _proxy(endpoint, handle) as address:
        yield address, refusals


@contextmanager
def _proxy(endpoint, handle):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def relay(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            handle(self)

        def forward(self):
            upstream = http.client.HTTPConnection(urlsplit(endpoint).netloc)
            headers = {name: value for name, value in self.headers.items() if name != "Expect"}
            upstream.request(self.command, self.path, self.body, headers)
            with closing(upstream):
                response = upstream.getresponse()
                return response.status, response.getheaders(), response.read()

        def refuse(self, status, code):
            error = f"<Error><Code>{code}</Code></Error>" * (self.command != "HEAD")
            self.answer(status, [], error.encode())

        def answer(self, status, headers, content, cut=False):
            self.send_response_only(status)
            headers = {
                name.lower(): value
                for name, value in headers
                if name.lower() != "transfer-encoding"
            }
            for name, value in ({"content-length": len(content)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content[: len(content) // 2] if cut else content)

        do_GET = do_PUT = do_HEAD = do_DELETE = relay

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

    with Server(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}"
        proxy.shutdown()
