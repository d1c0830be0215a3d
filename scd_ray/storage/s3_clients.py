"""The two ways to S3: boto3, which can do everything, and a shortcut for whole objects.

A boto3 request costs three times the work of scoring a document, and obstore's a tenth of boto3's.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import boto3
import botocore.session
from botocore import UNSIGNED, exceptions
from botocore.config import Config
from botocore.utils import parse_timestamp
from obstore.auth.boto3 import Boto3CredentialProvider
from obstore.store import S3Store

from scd_ray.storage.folder import Result

CONNECTIONS = 96
_CONNECT_SECONDS, _READ_SECONDS = 10, 30
_HOPELESS = 100  # failures with no success, as behind a proxy that only boto3 is set up for


@cache
def _session() -> Any:
    core = botocore.session.Session()
    core.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=_time)
    return boto3.session.Session(botocore_session=core)


def _time(value: Any) -> Any:
    """botocore's own parser takes most of a listing's time."""
    return datetime.fromisoformat(value) if str(value).endswith("Z") else parse_timestamp(value)


@cache
def client() -> Any:
    attempts = int(os.environ.get("AWS_MAX_ATTEMPTS", "8"))
    config = Config(
        retries={"mode": "standard", "total_max_attempts": attempts},
        max_pool_connections=CONNECTIONS,
        connect_timeout=_CONNECT_SECONDS,
        read_timeout=_READ_SECONDS,
        parameter_validation=False,
    )
    return _session().client("s3", config=config)


class Shortcut:
    """One try through obstore, at boto3's address and with its credentials.

    Whatever fails here is boto3's to retry or explain, so the shortcut changes only the speed.
    """

    def __init__(self, bucket: str) -> None:
        self._store: S3Store | None = None
        self.successes = self.failures = 0
        with suppress(exceptions.ClientError, exceptions.BotoCoreError):
            self._store = _store(bucket)

    def attempt(self, key: str, request: Callable[[S3Store], Result]) -> Result | None:
        hopeless = not self.successes and self.failures > _HOPELESS
        # obstore would drop a key's outer slashes, and so name another object.
        if self._store is None or hopeless or key != key.strip("/"):
            return None
        try:
            result = request(self._store)
        except Exception:
            self.failures += 1
            return None
        self.successes += 1
        return result


shortcut = cache(Shortcut)


def _store(bucket: str) -> S3Store:
    region = client().head_bucket(Bucket=bucket).get("BucketRegion") or client().meta.region_name
    unsigned = _session().client("s3", region, config=Config(signature_version=UNSIGNED))
    address = unsigned.generate_presigned_url("head_bucket", {"Bucket": bucket})
    return S3Store(
        bucket,
        endpoint=address.rstrip("/"),
        virtual_hosted_style_request=True,  # which means that the address holds the bucket
        region=region,
        # boto3 hands out credentials that are good for at least ten more minutes.
        credential_provider=Boto3CredentialProvider(_session(), ttl=timedelta(minutes=9)),
        retry_config={"max_retries": 0},
        client_options={
            "allow_http": address.startswith("http:"),
            "connect_timeout": timedelta(seconds=_CONNECT_SECONDS),
            "timeout": timedelta(seconds=_READ_SECONDS),
        },
    )
