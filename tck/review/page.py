"""Rendering the report as one HTML file that needs no network."""

import base64
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tck.data.sources import short_source


def _data_url(content: bytes, kind: str = "jpeg") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def render(**content: Any) -> str:
    environment = Environment(
        loader=PackageLoader("tck.review"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["short"] = short_source
    environment.filters["jpeg"] = _data_url
    environment.filters["svg"] = lambda content: _data_url(content, "svg+xml")
    environment.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    environment.filters["colour"] = lambda number: (
        "#9aa4af" if number < 0 else f"hsl({number * 137.5 % 360:.0f} 65% 45%)"
    )
    return environment.get_template("report.html").render(**content)
