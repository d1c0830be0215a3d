"""Render and save self-contained HTML pages."""

import base64
import hashlib
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

import scd_ray
from scd_ray.errors import UsageError
from scd_ray.report.text import safe_to_show
from scd_ray.report.wording import percent
from scd_ray.storage import Folder

REPORTS = "reports"  # the folder beside an overview
_REPORT = re.compile(rf"{REPORTS}/[0-9a-f]{{12}}\.html")
_GENERATOR = b'<meta name="generator" content="scd-ray'
_HEAD_BYTES = 500  # at the start of a file, where the mark of its writer is looked for
_TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, **values: Any) -> str:
    """Fill one of the templates with values, which are escaped and made safe to show."""
    return _environment().get_template(template).render(**values)


def report_name(*identity: object) -> str:
    """Return a report's path, made from a digest so that no document's name can affect it."""
    digest = hashlib.sha256(ascii(identity).encode()).hexdigest()
    return f"{REPORTS}/{digest[:12]}.html"


def check_replaceable(folder: Folder, name: str, mark: bytes = _GENERATOR) -> None:
    """Refuse to overwrite a file unless it is empty or has the mark that scd-ray wrote it."""
    entry = folder.entry(name)
    if entry and entry.size and not _has_mark(folder, name, mark):
        raise UsageError(f"{folder.address_of(name)} exists and was not written by scd-ray")


def save_page(folder: Folder, name: str, page: str) -> None:
    """Write a page, which may replace an earlier page but no other file."""
    check_replaceable(folder, name)
    folder.write(name, page.encode(), sync=False)


def delete_other_reports(folder: Folder, current: Collection[str]) -> None:
    """Delete the reports that are not in `current`, since each holds a copy of a user's text."""
    for name in [entry.name for entry in folder.entries(REPORTS)]:
        if name not in current and _REPORT.fullmatch(name) and _has_mark(folder, name, _GENERATOR):
            folder.delete(name)


def _has_mark(folder: Folder, name: str, mark: bytes) -> bool:
    return mark in folder.read(name)[:_HEAD_BYTES]


@cache
def _environment() -> jinja2.Environment:
    """Set up Jinja, with the filters and values that all the templates share."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: safe_to_show(value) if type(value) is str else value,
    )
    script = (_TEMPLATES / "overview.js").read_text(encoding="utf-8")
    environment.filters["percent"] = percent
    environment.globals.update(
        version=scd_ray.__version__,
        script=Markup(script),
        # The pages' policy lets this one script run, and no other.
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return environment
