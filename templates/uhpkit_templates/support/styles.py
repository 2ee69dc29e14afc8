"""What writing and reading a parameter must agree on: its escapes and its delimiter."""

import re
from urllib.parse import quote, unquote, unquote_plus

from .api import RequestParameter

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|"}
# RFC 3986's reserved characters, less those that would change how a query is split.
_RESERVED = ":/?@!$'()*,;"
_PERCENT_TRIPLE = re.compile("(%[0-9A-Fa-f]{2})")
# Few servers unescape a cookie, so what RFC 6265 allows there is left as it is.
COOKIE_PUNCTUATION = "!#$&'()*+/:<=>?@[]^`{|}"


def escape(parameter: RequestParameter, text: str) -> str:
    """Write a text so that it can stand in the parameter's location."""
    if parameter.location in ("header", "multipart"):
        return text
    if parameter.location == "cookie":
        return quote(text, safe=COOKIE_PUNCTUATION)
    if parameter.allow_reserved:
        pieces = _PERCENT_TRIPLE.split(text)
        pieces[::2] = [quote(each, safe=_RESERVED) for each in pieces[::2]]
        return "".join(pieces)
    return quote(text, safe="/" if parameter.slashes else "")


def unescape(parameter: RequestParameter, text: str) -> str:
    """Read a text as it arrived in the parameter's location."""
    if parameter.location in ("header", "multipart"):
        return text
    if parameter.location in ("query", "urlencoded"):
        return unquote_plus(text)
    return unquote(text)


def delimiter(parameter: RequestParameter) -> str:
    """The character between the items of a list that is sent as one text."""
    if parameter.style == "label" and parameter.explode:
        return "."
    return _DELIMITERS.get(parameter.style, ",")


def split(parameter: RequestParameter, text: str) -> list[str]:
    """The unescaped items of a list that is sent as one text."""
    between = delimiter(parameter)
    if not text:
        return []
    if parameter.location == "header":
        return [each.strip() for each in text.split(between)]
    if between in text:
        return [unescape(parameter, each) for each in text.split(between)]
    # Many clients escape the whole text, with its delimiters.
    return unescape(parameter, text).split(between)


def is_spread(parameter: RequestParameter) -> bool:
    """Whether an object is sent with a field for each key, and not under its own name."""
    has_fields = parameter.style in ("form", "matrix", *_DELIMITERS)
    return has_fields and parameter.explode and "object" in parameter.shape.types


def owns(parameter: RequestParameter, field: str) -> bool:
    """Whether the field of this name, in a query or a form, is a parameter's."""
    if parameter.style == "deepObject":
        return field == parameter.name or field.startswith(f"{parameter.name}[")
    if not is_spread(parameter):
        return field == parameter.name
    if field in parameter.shape.properties:
        return True
    is_taken = field in parameter.taken or field.partition("[")[0] in parameter.taken
    return parameter.shape.others is not None and not is_taken
