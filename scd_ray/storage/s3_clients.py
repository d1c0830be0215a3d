"""Make the two S3 clients: boto3, which can do everything, and obstore for whole objects.

A boto3 request costs three times the work of scoring a document, and obstore's a tenth of boto3's.
"""

import os
import re
from datetime import datetime, timedelta
from functools import cache
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies

import boto3
import botocore.session
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.utils import parse_timestamp
from obstore.auth.boto3 import Boto3CredentialProvider
from obstore.exceptions import BaseError, PermissionDeniedError
from obstore.store import S3Store

BOTO3_CONNECTIONS = 32
OBSTORE_CONNECTIONS = 96  # cheap requests wait mostly for the network
_CONNECT_SECONDS = 10
_READ_SECONDS = 30
_PROBE_RETRIES = 2  # few, since boto3 takes over if obstore cannot reach the server
_AMAZON_HOST = re.compile(r"\.amazonaws\.com(?:\.cn)?$")
# The variables that obstore ignores, or that `_make_store`'s arguments override.
_HARMLESS_VARIABLE = re.compile(
    r"AWS_(?:ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|(?:DEFAULT_)?REGION|ENDPOINT_URL(?:_S3)?"
    r"|PROFILE|CONFIG_FILE|SHARED_CREDENTIALS_FILE|MAX_ATTEMPTS|RETRY_MODE|EXECUTION_ENV|PAGER"
    r"|CA_BUNDLE|(?:ROLE|WEB_IDENTITY|CONTAINER|STS|EC2_METADATA|BATCH)_\w+)"
)


def max_attempts() -> int:
    """Return how many times a request is tried before it counts as failed."""
    return int(os.environ.get("AWS_MAX_ATTEMPTS", "10"))


@cache
def boto3_client() -> Any:
    """Return this process's boto3 client, which all its threads share."""
    config = Config(
        # The standard mode shares a quota of retries among the threads. Seconds of throttling
        # spend it, and then every request fails at once.
        retries={"mode": "legacy", "total_max_attempts": max_attempts()},
        max_pool_connections=BOTO3_CONNECTIONS,
        connect_timeout=_CONNECT_SECONDS,
        read_timeout=_READ_SECONDS,
        parameter_validation=False,
    )
    return _session().client("s3", config=config)


@cache
def obstore_client(bucket: str) -> S3Store | None:
    """Return an obstore client for a bucket, or None unless it surely reaches what boto3 does."""
    variables = (name for name in os.environ if name.startswith("AWS_"))
    # The two libraries read proxies and other variables differently.
    if getproxies().keys() - {"no"} or not all(map(_HARMLESS_VARIABLE.fullmatch, variables)):
        return None
    try:
        region = _bucket_region(bucket)
        address = bucket_address(bucket, region)
        if not _is_reachable(_make_store(bucket, address, region, retries=_PROBE_RETRIES)):
            return None
        return _make_store(bucket, address, region, max_attempts() - 1)
    except (BotoCoreError, BaseError, ValueError):  # boto3 will say what is wrong
        return None


def bucket_address(bucket: str, region: str) -> str:
    """Return the URL at which boto3 would reach a bucket in a region.

    Amazon's hosts need the virtual addressing style, or boto3 names the old global address.
    """
    host = urlsplit(boto3_client().meta.endpoint_url).hostname or ""
    style = {"addressing_style": "virtual"} if _AMAZON_HOST.search(host) else {}
    unsigned = _session().client("s3", region, config=Config(signature_version=UNSIGNED, s3=style))
    return str(unsigned.generate_presigned_url("head_bucket", {"Bucket": bucket}).rstrip("/"))


@cache
def _session() -> Any:
    """Return the boto3 session from which both clients take their credentials."""
    core = botocore.session.Session()
    core.get_component("response_parser_factory").set_parser_defaults(
        timestamp_parser=_parse_timestamp_fast
    )
    return boto3.session.Session(botocore_session=core)


def _parse_timestamp_fast(value: Any) -> Any:
    """Parse a timestamp, avoiding botocore's parser, which takes most of a listing's time."""
    return datetime.fromisoformat(value) if str(value).endswith("Z") else parse_timestamp(value)


def _bucket_region(bucket: str) -> str:
    """Return the region that a bucket is in.

    A role that is limited to its prefixes is refused this request, but is still told the region.
    """
    try:
        response = boto3_client().head_bucket(Bucket=bucket)
    except ClientError as error:
        response = error.response
    headers = response["ResponseMetadata"].get("HTTPHeaders", {})
    return str(headers.get("x-amz-bucket-region") or boto3_client().meta.region_name)


def _is_reachable(store: S3Store) -> bool:
    """Tell whether obstore reaches the server. It cannot if only boto3 has the certificate."""
    try:
        store.head(".scd-ray/probe")
    except (FileNotFoundError, PermissionDeniedError):
        pass
    except BaseError as error:
        return "503" in str(error)  # throttled, and so reached
    return True


def _make_store(bucket: str, address: str, region: str, retries: int) -> S3Store:
    """Return an obstore client with boto3's credentials, timeouts and patience for retries."""
    # obstore has two names for the address, and fills either from the environment.
    addresses: Any = dict.fromkeys(("endpoint", "aws_endpoint_url_s3"), address)
    backoff: Any = {
        "init_backoff": timedelta(seconds=0.3),
        "max_backoff": timedelta(seconds=20),
        "base": 3,
    }
    return S3Store(
        bucket,
        **addresses,
        virtual_hosted_style_request=True,  # which means that the address holds the bucket
        region=region,
        # boto3 hands out credentials that are good for at least ten more minutes.
        credential_provider=Boto3CredentialProvider(_session(), ttl=timedelta(minutes=9)),
        # Its waits grow more slowly than boto3's, so it takes twice the tries to outlast a burst.
        retry_config={
            "max_retries": 2 * retries,
            "backoff": backoff,
            "retry_timeout": timedelta(minutes=3),
        },
        client_options={
            "allow_http": address.startswith("http:"),
            "connect_timeout": timedelta(seconds=_CONNECT_SECONDS),
            "read_timeout": timedelta(seconds=_READ_SECONDS),
            "timeout": timedelta(minutes=10),
        },
    )
