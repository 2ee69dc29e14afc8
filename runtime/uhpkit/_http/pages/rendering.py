"""Fills the templates of the pages that have no script. Its functions block."""

import base64
import hashlib
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from uhpkit._http.pages import markdown, policy

_FOLDER = Path(__file__).with_name("templates")
_environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_environment.filters["markdown"] = lambda text: Markup(markdown.to_html(text))
_environment.filters["utc"] = lambda seconds: datetime.fromtimestamp(seconds, UTC)


def render(template: str, **values: object) -> bytes:
    """Return a page, or a part of one. Every value is escaped."""
    style = Markup(_style())
    return _environment.get_template(template).render(values, style=style).encode()


@cache
def headers() -> dict[str, str]:
    """Return the headers of a rendered page, which allow it only its own style."""
    digest = base64.b64encode(hashlib.sha256(_style().encode()).digest()).decode()
    return policy.for_document(f"sha256-{digest}")


@cache
def _style() -> str:
    # It is in the page, so a proxy that lets only share links through needs no other path.
    return (_FOLDER / "page.css").read_text(encoding="utf-8")
