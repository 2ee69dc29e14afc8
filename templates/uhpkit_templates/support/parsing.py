"""Reads a parameter's value from the texts and files that were sent for it."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias
from urllib.parse import unquote

from pydantic_core import from_json

from . import json_body, styles
from .api import UNTYPED, RequestParameter, Shape, Upload
from .failures import InvalidRequestError, invalid_request
from .wire import whole_number_as_int

Sent: TypeAlias = Sequence[str | Upload]
"""All that arrived under one name. Texts are still escaped."""

_BRACKETS = re.compile(r"(?:\[[^\[\]]*\])*")


@dataclass(slots=True)
class ValueParser:
    """Turns what was sent for a parameter into JSON data and uploads, not yet validated.

    Some texts can be read in two ways, such as `5` for a string or an integer. The
    first reading takes that for a string, and one value for itself and not for a list.
    """

    parameter: RequestParameter
    max_depth: int
    max_values: int
    is_first_reading: bool

    def parse(self, fields: Mapping[str, Sent]) -> Any:
        """The parameter's value among the fields of its location, or None if absent."""
        parameter, shape = self.parameter, self.parameter.shape
        if parameter.style == "deepObject":
            return self._deep_object(fields)
        if parameter.style == "matrix":
            fields = self._matrix_fields(str(fields[parameter.name][0]))
        sent = fields.get(parameter.name)
        if styles.is_spread(parameter):
            # In a union, the parameter's own name is for the members that are no objects.
            is_union = len(set(shape.types) - {"null"}) > 1
            if not (sent and is_union):
                return self._spread_object(fields)
        if not sent:
            return None
        if len(sent) > 1 and ("array" not in shape.types or parameter.style == "json"):
            raise self._refusal("must be sent only once")
        if parameter.style == "json":
            return self._json(self._unescaped(sent[0]))
        if parameter.style == "label":
            sent = [self._without_prefix(str(sent[0]), ".")]
        is_joined = not parameter.explode or parameter.style in ("simple", "label")
        if is_joined and ("array" in shape.types or "object" in shape.types):
            return self._joined(sent)
        return self._repeated(shape, sent)

    def _refusal(self, problem: str) -> InvalidRequestError:
        return invalid_request(problem, self.parameter.name)

    def _text(self, item: str | Upload) -> str:
        if isinstance(item, Upload):
            raise self._refusal("must not be a file")
        return item

    def _unescaped(self, item: str | Upload) -> str:
        return styles.unescape(self.parameter, self._text(item))

    def _without_prefix(self, text: str, prefix: str) -> str:
        for each in (prefix, f"%{ord(prefix):X}"):
            if text.startswith(each):
                return text.removeprefix(each)
        raise self._refusal(f"must start with {prefix!r}")

    def _json(self, text: str) -> Any:
        try:
            return json_body.parse(text.encode(), self.max_depth, self.max_values)
        except InvalidRequestError as error:
            if error.status == 413:
                raise
            problem = f"must be JSON of at most {self.max_depth} levels"
            raise self._refusal(problem) from None

    def _matrix_fields(self, text: str) -> Mapping[str, Sent]:
        fields: dict[str, list[str]] = {}
        for pair in self._without_prefix(text, ";").split(";"):
            name, _, value = pair.partition("=")
            fields.setdefault(unquote(name), []).append(value)
        return fields

    def _is_list(self, shape: Shape, count: int) -> bool:
        if count != 1:
            return True
        is_only_list = set(shape.types) <= {"array", "null"}
        return "array" in shape.types and (is_only_list or not self.is_first_reading)

    def _repeated(self, shape: Shape, sent: Sent) -> Any:
        """A value for which each item of a list is sent by itself."""
        if not self._is_list(shape, len(sent)):
            return self._item(shape, sent[0])
        items = shape.items or UNTYPED
        if items.types == ("object",) and len(sent) == 1:
            text = self._unescaped(sent[0])
            if text.startswith("["):  # Some clients send the whole list as JSON.
                return self._json(text)
        return [self._item(items, each) for each in sent]

    def _item(self, shape: Shape, item: str | Upload) -> Any:
        if isinstance(item, Upload) and "file" in shape.types:
            return item
        if shape.types == ("file",):
            raise self._refusal("must be a file, sent with a filename")
        return self._typed(shape, self._unescaped(item))

    def _typed(self, shape: Shape, text: str) -> Any:
        """What a text spells if the shape allows that, and otherwise the text."""
        may_be_text = "string" in shape.types
        if text.lstrip().startswith(("{", "[")):
            is_nested = "object" in shape.types or shape.types == ("array",)
            if is_nested and (self.is_first_reading or not may_be_text):
                with suppress(InvalidRequestError):
                    return self._json(text)
        elif not (may_be_text and self.is_first_reading):
            with suppress(ValueError):
                value = whole_number_as_int(from_json(text, allow_inf_nan=False))
                if isinstance(value, int | float) and shape.admits(value):
                    return value
        return text

    def _joined(self, sent: Sent) -> Any:
        """A value for which a list or an object is sent as one text."""
        parameter, shape = self.parameter, self.parameter.shape
        texts = [t for each in sent for t in styles.split(parameter, self._text(each))]
        pairs = self._pairs(texts) if "object" in shape.types else None
        if pairs is not None and (self.is_first_reading or shape.types == ("object",)):
            return {key: self._typed(shape.member(key), text) for key, text in pairs}
        if "array" in shape.types and self._is_list(shape, len(texts)):
            return [self._typed(shape.items or UNTYPED, each) for each in texts]
        return self._typed(shape, self._unescaped(sent[0]))

    def _pairs(self, texts: list[str]) -> list[tuple[str, str]] | None:
        """The keys and values of an object, if these texts can be read as one."""
        if not self.parameter.explode:
            is_even = len(texts) % 2 == 0
            return list(zip(texts[::2], texts[1::2], strict=True)) if is_even else None
        if not all("=" in each for each in texts):
            return None
        return [(key, text) for key, _, text in (each.partition("=") for each in texts)]

    def _spread_object(self, fields: Mapping[str, Sent]) -> dict[str, Any] | None:
        shape = self.parameter.shape
        keys = [key for key in fields if styles.owns(self.parameter, key)]
        value = {key: self._repeated(shape.member(key), fields[key]) for key in keys}
        return value or None

    def _deep_object(self, fields: Mapping[str, Sent]) -> Any:
        name = self.parameter.name
        leaves = []
        for key in fields:
            if styles.owns(self.parameter, key):
                # A last pair of brackets that is empty only marks a list.
                brackets = key.removeprefix(name).removesuffix("[]")
                is_deep = brackets.count("[") > self.max_depth
                if is_deep or not _BRACKETS.fullmatch(brackets):
                    raise self._refusal(f"must be sent as {name}[key]=value")
                steps = brackets[1:-1].split("][") if brackets else []
                leaves.append((steps, fields[key]))
        return self._tree(self.parameter.shape, leaves) if leaves else None

    def _tree(self, shape: Shape, leaves: list[tuple[list[str], Sent]]) -> Any:
        """The value whose leaves lie at the ends of these steps."""
        if not any(steps for steps, _ in leaves):
            return self._repeated(shape, [each for _, sent in leaves for each in sent])
        children: dict[str, list[tuple[list[str], Sent]]] = {}
        for steps, sent in leaves:
            if not steps:
                raise self._refusal("has a key with both a value and keys of its own")
            children.setdefault(steps[0], []).append((steps[1:], sent))
        indexes = [str(index) for index in range(len(children))]
        may_be_list = "array" in shape.types or shape == UNTYPED
        if may_be_list and children.keys() == set(indexes):
            return [self._tree(shape.items or UNTYPED, children[i]) for i in indexes]
        return {key: self._tree(shape.member(key), children[key]) for key in children}
