# uhpkit generated this styles.py. Do not edit it.
"""What writing and reading a parameter must agree on: its escapes and its delimiter."""

import re
from http.cookies import SimpleCookie
from urllib.parse import quote, unquote, unquote_plus

from .api import RequestParameter
from .failures import ArgumentError

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|"}
# RFC 3986's reserved characters, less those that would change how a query is split.
_RESERVED = ":/?@!$'()*,;"
_PERCENT_TRIPLE = re.compile("(%[0-9A-Fa-f]{2})")
# What RFC 6265 allows in a cookie, and the comma that OpenAPI puts between items.
_PLAIN_COOKIE = re.compile(r"[!#-:<-\[\]-~]*")
_NOT_PERCENT_ENCODED = ("header", "cookie", "multipart")


def escape(parameter: RequestParameter, text: str) -> str:
    """Write a text so that it can stand in the parameter's location."""
    if parameter.location in _NOT_PERCENT_ENCODED:
        return text
    if parameter.allow_reserved:
        pieces = _PERCENT_TRIPLE.split(text)
        pieces[::2] = [quote(each, safe=_RESERVED) for each in pieces[::2]]
        return "".join(pieces)
    return quote(text, safe="/" if parameter.slashes else "")


def unescape(parameter: RequestParameter, text: str) -> str:
    """Read a text as it arrived in the parameter's location."""
    if parameter.location in _NOT_PERCENT_ENCODED:
        return text
    if parameter.location in ("query", "urlencoded"):
        return unquote_plus(text)
    return unquote(text)


def quote_cookie(parameter: RequestParameter, text: str) -> str:
    """A cookie's whole value as it is, or in quotes if the header cannot hold it so."""
    if _PLAIN_COOKIE.fullmatch(text):
        return text
    if max(text) > "\xff":
        raise ArgumentError(
            f"{parameter.argument} is a cookie, which holds only Latin-1; encode it first"
        )
    return SimpleCookie().value_encode(text)[1]


def unquote_cookie(text: str) -> str:
    """Read a cookie's whole value, which may be in quotes."""
    return str(SimpleCookie().value_decode(text)[0])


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
