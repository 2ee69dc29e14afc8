# uhpkit generated this multipart_reading.py. Do not edit it.
"""Reads the parts of a multipart body. Only a package that has such bodies holds this."""

from collections.abc import Mapping
from typing import Any

from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException

from . import offloading, styles
from .api import Multipart, RequestParameter, Upload, without_files
from .decoding import MULTIPART, RequestReader, is_small, too_large
from .failures import invalid_request
from .form_parser import FormParser, upload_of
from .parsing import Sent

_FORM_OVERHEAD = 64 * 1024


class MultipartReader(RequestReader):
    """Reads a request whose parts are among its operation's parameters."""

    async def read_parameters(self) -> dict[str, Any]:
        arguments = await super().read_parameters()
        if self._operation.multipart:
            arguments |= await self._read_parts(self._operation.multipart)
        return arguments

    async def _read_parts(self, multipart: Multipart) -> dict[str, Any]:
        operation, validator = self._operation, self._validator
        parts = [each for each in operation.parameters if each.location == "multipart"]
        media_type = self._media_type()
        if media_type != MULTIPART:
            if not operation.body and (multipart.required or media_type):
                raise invalid_request(f"must be {MULTIPART}")
            return {each.argument: validator.default(each) for each in parts}
        fields = await self._part_fields(parts)
        texts = [
            v.encode() for sent in fields.values() for v in sent if isinstance(v, str)
        ]
        if is_small(texts):
            return self._validate_parts(multipart, parts, fields)
        return await offloading.compute_in_turn(
            self._principal, self._validate_parts, multipart, parts, fields
        )

    def _validate_parts(
        self,
        multipart: Multipart,
        parts: list[RequestParameter],
        fields: Mapping[str, Sent],
    ) -> dict[str, Any]:
        validator = self._validator
        for name in fields if multipart.closed else ():
            if not any(styles.owns(each, name) for each in parts):
                raise invalid_request("is not allowed", name)
        arguments, sent = {}, {}
        for each in parts:
            data, value = validator.read(each, fields)
            if data is not None:
                sent[each.name] = data
            elif each.name in multipart.needs:
                raise invalid_request("is required", each.name)
            arguments[each.argument] = (
                validator.default(each) if data is None else value
            )
        if multipart.codec:
            validator.model(multipart.codec, without_files(sent))
        return arguments

    async def _part_fields(self, parts: list[RequestParameter]) -> Mapping[str, Sent]:
        # A browser can give a part a media type only by sending it as a file.
        json_names = {each.name for each in parts if _is_json_only(each)}
        fields: dict[str, list[str | Upload]] = {}
        budget = self._limits.body_bytes
        for name, part in (await self._read_form()).multi_items():
            item = part if isinstance(part, str) else upload_of(part)
            if isinstance(part, UploadFile) and name in json_names:
                budget -= part.size or 0
                if budget < 0:
                    raise too_large(self._limits.body_bytes)
                item = (await part.read()).decode(errors="replace")
            fields.setdefault(name, []).append(item)
        return fields

    async def _read_form(self) -> FormData:
        max_bytes = self._limits.upload_bytes
        chunks = self._chunks(max_bytes, _FORM_OVERHEAD)
        parser = FormParser(self._request.headers, chunks, self._limits.form_parts)
        try:
            form = await parser.parse()
        except (MultiPartException, ValueError):
            raise invalid_request("is not valid multipart/form-data") from None
        files = [part for _, part in form.multi_items() if isinstance(part, UploadFile)]
        for part in files:
            self._cleanup.callback(offloading.close, part.file, part.size or 0)
        if sum(part.size or 0 for part in files) > max_bytes:
            raise too_large(max_bytes)
        return form


def _is_json_only(part: RequestParameter) -> bool:
    return (part.style == "json" or bool(part.codec)) and not part.shape.has_files
