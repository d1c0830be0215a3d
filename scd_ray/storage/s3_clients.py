"""The two ways to S3: boto3, which can do everything, and a shortcut for whole objects.

A boto3 request costs three times the work of scoring a document, and obstore's a tenth of boto3's.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from typing import Any
from urllib.request import getproxies

import boto3
import botocore.session
from botocore import UNSIGNED
from botocore.config import Config
from botocore.utils import parse_timestamp
from obstore.auth.boto3 import Boto3CredentialProvider
from obstore.store import S3Store

from scd_ray.storage.folder import Result

_CONNECTIONS = 32
_QUICK_CONNECTIONS = 96  # cheap requests wait mostly for the network
_CONNECT_SECONDS, _READ_SECONDS = 10, 30
_HOPELESS = 100  # failures with no success, as when only boto3 has the server's certificate
# The variables that obstore ignores, or that the arguments below override.
_HARMLESS = re.compile(
    r"AWS_(?:ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|(?:DEFAULT_)?REGION|ENDPOINT_URL(?:_S3)?"
    r"|PROFILE|CONFIG_FILE|SHARED_CREDENTIALS_FILE|MAX_ATTEMPTS|RETRY_MODE|EXECUTION_ENV|PAGER"
    r"|CA_BUNDLE|(?:ROLE|WEB_IDENTITY|CONTAINER|STS|EC2_METADATA|BATCH)_\w+)"
)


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
        max_pool_connections=_CONNECTIONS,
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
        with suppress(Exception):
            self._store = _store(bucket) if _settings_agree() else None

    @property
    def connections(self) -> int:
        """How many requests are worth making at once."""
        return _QUICK_CONNECTIONS if self._is_open() else _CONNECTIONS

    def attempt(self, key: str, request: Callable[[S3Store], Result]) -> Result | None:
        # obstore would drop a key's outer slashes, and so name another object.
        if self._store is None or not self._is_open() or key != key.strip("/"):
            return None
        try:
            result = request(self._store)
        except Exception:
            self.failures += 1
            return None
        self.successes += 1
        return result

    def _is_open(self) -> bool:
        return self._store is not None and (self.successes > 0 or self.failures <= _HOPELESS)


shortcut = cache(Shortcut)


def _settings_agree() -> bool:
    """The two libraries read proxies and other variables differently."""
    variables = (name for name in os.environ if name.startswith("AWS_"))
    return not getproxies().keys() - {"no"} and all(map(_HARMLESS.fullmatch, variables))


def _store(bucket: str) -> S3Store:
    region = client().head_bucket(Bucket=bucket).get("BucketRegion") or client().meta.region_name
    unsigned = _session().client("s3", region, config=Config(signature_version=UNSIGNED))
    address = unsigned.generate_presigned_url("head_bucket", {"Bucket": bucket}).rstrip("/")
    # obstore has two names for the address, and fills either from the environment.
    addresses: Any = dict.fromkeys(("endpoint", "aws_endpoint_url_s3"), address)
    return S3Store(
        bucket,
        **addresses,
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
