"""A real S3 server on loopback that seems far away, and the most that it can serve."""

import asyncio
import multiprocessing
import os
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from obstore.store import S3Store

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from s3_server import seaweed
from support import free_port

BUCKET = "tests"
DELAY = 0.02
AT_ONCE = 256


@contextmanager
def slow_s3(folder):
    """Points this process and its children at the delayed server. Yields a direct client."""
    near, far = free_port(), free_port()
    os.environ.update(
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{far}",
        AWS_ACCESS_KEY_ID="test",
        AWS_SECRET_ACCESS_KEY="test",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
    )
    proxy = multiprocessing.get_context("spawn").Process(target=_delay, args=(far, near))
    proxy.start()
    try:
        with seaweed(folder, f"http://127.0.0.1:{near}"):
            yield _store(f"http://127.0.0.1:{near}")
    finally:
        proxy.kill()


def upload(store, texts, count):
    _for_each(count, lambda n: store.put_async(_key("in", n), texts[n % len(texts)].encode()))


def most_served(count):
    """Documents a second for a client that only gets one object and puts another."""
    store = _store(os.environ["AWS_ENDPOINT_URL"])

    async def copy(number):
        data = await (await store.get_async(_key("in", number))).bytes_async()
        await store.put_async(_key("copies", number), bytes(data)[:100])

    return count / _for_each(count, copy)


def _key(folder, number):
    return f"{folder}/{number // 1000}/{number}.txt"


def _store(endpoint):
    return S3Store(BUCKET, endpoint=endpoint, client_options={"allow_http": True})


def _for_each(count, request):
    """Seconds taken."""
    numbers, started = iter(range(count)), time.perf_counter()

    async def work():
        for number in numbers:
            await request(number)

    async def together():
        await asyncio.gather(*(work() for _ in range(AT_ONCE)))

    asyncio.run(together())
    return time.perf_counter() - started


def _delay(port, upstream):
    async def pipe(reader, writer, delay):
        later = asyncio.get_running_loop().call_later
        while data := await reader.read(1 << 16):
            later(delay, writer.write, data) if delay else writer.write(data)
        later(delay, writer.close)

    async def relay(reader, writer):
        answers, requests = await asyncio.open_connection("127.0.0.1", upstream)
        both = pipe(reader, requests, DELAY), pipe(answers, writer, 0)
        await asyncio.gather(*both, return_exceptions=True)

    async def serve():
        await (await asyncio.start_server(relay, "127.0.0.1", port, backlog=1024)).serve_forever()

    asyncio.run(serve())
