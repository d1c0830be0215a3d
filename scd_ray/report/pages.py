"""Render and save self-contained HTML pages."""

from typing import Any

import jinja2

import scd_ray
from scd_ray.errors import UsageError
from scd_ray.report.text import harmless
from scd_ray.report.wording import percent
from scd_ray.storage import file_at

_GENERATOR = b'<meta name="generator" content="scd-ray'


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("scd_ray.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: harmless(value) if type(value) is str else value,
    )
    environment.filters["percent"] = percent
    return environment.get_template(template).render(version=scd_ray.__version__, **values)


def save_page(address: str, page: str) -> None:
    """Replaces an earlier report, but no other file."""
    folder, name = file_at(address)
    if (entry := folder.entry(name)) and entry.size and _GENERATOR not in folder.read(name)[:500]:
        raise UsageError(f"{address} exists and is not a report by scd-ray; choose another name")
    folder.write(name, page.encode())
