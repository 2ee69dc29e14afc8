"""Where objects live. Ids come from the server, so each is escaped."""

from urllib.parse import quote

from uhpkit._check.replies import Json
from uhpkit._check.verdicts import expect


def _segment(name: object) -> str:
    expect(name and isinstance(name, str), f"expected an id, but got {name!r}")
    # A URL library would resolve "..", and so reach another resource.
    return quote(str(name), safe="").replace(".", "%2E")


def of_harness(harness: Json) -> str:
    return f"/v1/harnesses/{_segment(harness.get('id'))}"


def of_environment(environment: Json) -> str:
    return f"/v1/environments/{_segment(environment.get('id'))}"


def of_response(response: Json) -> str:
    return f"/v1/responses/{_segment(response.get('id'))}"


def session_id(response: Json) -> str:
    found = (response.get("metadata") or {}).get("session_id")
    expect(found, "the response has no metadata.session_id")
    return str(found)


def of_session(response: Json) -> str:
    return f"/v1/sessions/{_segment(session_id(response))}"


def of_container(file: Json) -> str:
    return f"/v1/containers/{_segment(file.get('container_id'))}"


def of_content(file: Json) -> str:
    return f"{of_container(file)}/files/{_segment(file.get('id'))}/content"


def of_upload(file: Json) -> str:
    return f"/v1/files/{_segment(file.get('id'))}"
