"""Turns the fields of a request into validated arguments, or refuses them."""

import copy
import io
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from . import json_body, styles
from .api import JsonCodec, RequestParameter, Upload, UrlEncodedForm
from .failures import InvalidRequestError, invalid_request
from .parsing import Sent, ValueParser
from .rules import first_fault


class FieldValidator:
    """Reads parameters and forms under one version of the protocol."""

    def __init__(self, version: str, max_depth: int, max_values: int) -> None:
        self._version = version
        self._max_depth = max_depth
        self._max_values = max_values

    def argument(self, parameter: RequestParameter, fields: Mapping[str, Sent]) -> Any:
        """The value that a handler gets for a parameter."""
        sent = fields.get(parameter.name, ())
        if len(sent) == 1 and parameter.is_text and isinstance(sent[0], str):
            # The usual case needs no parser, which would double its cost.
            return self._validated(parameter, styles.unescape(parameter, sent[0]))
        data, value = self.read(parameter, fields)
        return self.default(parameter) if data is None else value

    def read(
        self, parameter: RequestParameter, fields: Mapping[str, Sent]
    ) -> tuple[Any, Any]:
        """A parameter's plain data and its typed value. Both are None if it is absent."""
        first = self._parse(parameter, fields, is_first_reading=True)
        if first is None and parameter.required and _may_be_unseen(parameter):
            first = {}
        if first is None:
            if parameter.required or parameter.location == "path":
                raise invalid_request("is required", parameter.name)
            return None, None
        try:
            return first, self._validated(parameter, first)
        except InvalidRequestError:
            second = self._parse(parameter, fields, is_first_reading=False)
            if second is not None:
                with suppress(InvalidRequestError):
                    return second, self._validated(parameter, second)
            raise

    def default(self, parameter: RequestParameter) -> Any:
        """The value of a parameter that was not sent. A handler is free to change it."""
        if parameter.default is None:
            return None
        value = copy.deepcopy(parameter.default)
        return parameter.codec.load(value) if parameter.codec else value

    def form_body(
        self, codec: JsonCodec, form: UrlEncodedForm, fields: Mapping[str, Sent]
    ) -> Any:
        """The model that the fields of a URL-encoded body stand for."""
        others = [
            form.field(name)
            for name in fields
            if not any(styles.owns(each, name) for each in form.fields)
        ]
        refusals = []
        for is_first_reading in (True, False):
            values = {
                each.name: self._parse(each, fields, is_first_reading)
                for each in (*form.fields, *others)
            }
            data = {key: value for key, value in values.items() if value is not None}
            try:
                return self.model(codec, data)
            except InvalidRequestError as refusal:
                refusals.append(refusal)
        raise refusals[0]

    def model(self, codec: JsonCodec, data: object) -> Any:
        """Turn data into its type."""
        return json_body.validate(codec, data, self._version, False)

    def _parse(
        self,
        parameter: RequestParameter,
        fields: Mapping[str, Sent],
        is_first_reading: bool,
    ) -> Any:
        parser = ValueParser(
            parameter, self._max_depth, self._max_values, is_first_reading
        )
        return parser.parse(fields)

    def _validated(self, parameter: RequestParameter, data: Any) -> Any:
        name, shape = parameter.name, parameter.shape
        if isinstance(data, Upload):
            check_size(shape.size, data, name)
            return data
        if isinstance(data, list) and shape.items and "file" in shape.items.types:
            _check_bounds(shape.count, len(data), "files", name)
            for each in data:
                if isinstance(each, Upload):
                    check_size(shape.items.size, each, name)
            return data
        fault = first_fault(parameter.rule, data)
        if fault:
            raise invalid_request(fault.message, name)
        if not parameter.codec:
            return data
        try:
            return self.model(parameter.codec, data)
        except InvalidRequestError as error:
            subject = f"'{error.param}'" if error.param else "The request body"
            problem = error.message.removeprefix(f"{subject} ").removesuffix(".")
            place = f"{name}.{error.param}" if error.param else name
            raise invalid_request(problem, place) from None


def _may_be_unseen(parameter: RequestParameter) -> bool:
    """Whether a parameter may be an empty object, for which nothing is sent."""
    is_json = parameter.style in ("json", "content")
    return "object" in parameter.shape.types and not is_json


def check_size(bounds: tuple[int, int | None], upload: Upload, name: str = "") -> None:
    """Refuse a file with fewer or more bytes than its schema allows."""
    if bounds != (0, None):
        size = upload.file.seek(0, io.SEEK_END)
        upload.file.seek(0)
        _check_bounds(bounds, size, "bytes", name)


def _check_bounds(
    bounds: tuple[int, int | None], found: int, unit: str, name: str
) -> None:
    least, most = bounds
    if found < least:
        raise invalid_request(f"must have {least} or more {unit}", name)
    if most is not None and found > most:
        raise invalid_request(f"must have at most {most} {unit}", name)
