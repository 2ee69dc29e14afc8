"""An HTTP client that holds every body and event to the schemas."""

import json
import re
from contextlib import contextmanager
from functools import cache

import httpx2
import jsonschema_rs

from tests.support import BUNDLED, ROOT
from uhpkit_api.server import OPERATIONS
from uhpkit_gen.bundle import Bundle
from uhpkit_gen.openapi.structure import PLACEHOLDER

BUNDLE = Bundle(ROOT / "spec" / "uhpkit_spec")
TERMINAL = ("response.completed", "response.incomplete", "response.failed")


@cache
def document(version):
    return BUNDLE.overlaid(version).data


@cache
def _validator(version, schema):
    components = document(version)["components"]
    return jsonschema_rs.Draft202012Validator(
        json.loads(schema) | {"components": components}
    )


def check_schema(value, schema, version):
    if isinstance(schema, str):
        schema = {"$ref": f"#/components/schemas/{schema}"}
    _validator(version, json.dumps(schema)).validate(value)


def _check_answer(response):
    version = response.headers["uhp-version"]  # VER-1
    if response.is_error:
        error = json.loads(response.read())["error"]
        assert error.keys() == {"type", "code", "message", "param", "detail"}  # ERR-1
        check_schema(response.json(), "ErrorEnvelope", version)
        return
    path, method = (
        response.request.url.raw_path.decode().split("?")[0],
        response.request.method,
    )
    matching = [
        each.path
        for each in OPERATIONS
        if each.method == method
        and re.search(
            PLACEHOLDER.sub("[^/]+", each.path.replace("{path}", ".+")) + "$", path
        )
    ]
    if "/memories" in matching[0]:  # GAP-51: they are the same under every version.
        version = BUNDLED[-1]
    answers = document(version)["paths"][matching[0]][method.lower()]["responses"]
    declared = answers[str(response.status_code)]["content"].get("application/json")
    if declared and response.headers["content-type"] == "application/json":
        check_schema(json.loads(response.read()), declared["schema"], version)


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def text_of(response):
    messages = [item for item in response["output"] if item["type"] == "message"]
    return "".join(part["text"] for item in messages for part in item["content"])


def cited(response):
    parts = [part for item in response["output"] for part in item.get("content", ())]
    return {each["filename"]: each for part in parts for each in part["annotations"]}


class Wire(httpx2.Client):
    def __init__(self, url, token=None):
        super().__init__(
            base_url=url,
            headers={"authorization": f"Bearer {token}"} if token else {},
            event_hooks={"response": [_check_answer]},
            timeout=30,
            verify=False,  # Plain HTTP needs no certificates, and loading them is slow.
        )

    def ok(self, method, path, **options):
        response = self.request(method, path, **options)
        assert response.status_code == 200, response.text
        return response.json()

    def submit(self, prompt, *, key=None, **fields):
        headers = {"idempotency-key": key} if key else {}
        return self.post(
            "/v1/responses", json={"input": prompt, **fields}, headers=headers
        )

    def run(self, prompt, **fields):
        response = self.submit(prompt, **fields)
        assert response.status_code == 200, response.text
        return response.json()

    @contextmanager
    def events(self, method, path, **options):
        def parsed(response):
            for message in httpx2.EventSource(response, max_event_size=None):
                for name in ("Event", "StreamEvent"):
                    check_schema(message.json(), name, response.headers["uhp-version"])
                yield message.json()

        with self.stream(method, path, **options) as response:
            assert response.status_code == 200, response.text
            yield parsed(response)

    def streamed(self, prompt, *, headers=None, **fields):
        body = {"input": prompt, "stream": True, **fields}
        return self.events("POST", "/v1/responses", json=body, headers=headers)

    def probe(self, path, **headers):
        """An operator's route, which is no part of the protocol."""
        return httpx2.get(self.base_url.join(path), headers=headers, verify=False)
