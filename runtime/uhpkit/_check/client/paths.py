"""The URL path of each kind of object. Ids come from the server, so each is escaped."""

from urllib.parse import quote

from uhpkit._check.assertions import expect
from uhpkit._check.client.replies import Json


def _escape(name: object) -> str:
    expect(isinstance(name, str) and name != "", f"expected an id, but got {name!r}")
    # A URL library would resolve "..", and so reach another resource.
    return quote(str(name), safe="").replace(".", "%2E")


def of_harness(harness: Json) -> str:
    """The path of a harness."""
    return f"/v1/harnesses/{_escape(harness.get('id'))}"


def of_environment(environment: Json) -> str:
    """The path of an environment."""
    return f"/v1/environments/{_escape(environment.get('id'))}"


def of_memory(memory: Json) -> str:
    """The path of a memory."""
    return f"/v1/memories/{_escape(memory.get('id'))}"


def of_record(memory: Json, record: Json) -> str:
    """The path of a record under a memory, which need not be its own."""
    return f"{of_memory(memory)}/records/{_escape(record.get('id'))}"


def of_grant(memory: Json, grant: Json) -> str:
    """The path of a grant."""
    return f"{of_memory(memory)}/grants/{_escape(grant.get('id'))}"


def of_job(memory: Json, job: Json) -> str:
    """The path of a job that observes episodes."""
    return f"{of_memory(memory)}/jobs/{_escape(job.get('id'))}"


def of_response(response: Json) -> str:
    """The path of a response."""
    return f"/v1/responses/{_escape(response.get('id'))}"


def session_id(response: Json) -> str:
    """The id of a response's session."""
    found = (response.get("metadata") or {}).get("session_id")
    expect(found, "the response has no metadata.session_id")
    return str(found)


def of_session(response: Json) -> str:
    """The path of a response's session."""
    return f"/v1/sessions/{_escape(session_id(response))}"


def of_container(file: Json) -> str:
    """The path of an artifact's container."""
    return f"/v1/containers/{_escape(file.get('container_id'))}"


def of_content(file: Json) -> str:
    """The path that downloads an artifact."""
    return f"{of_container(file)}/files/{_escape(file.get('id'))}/content"


def of_upload(file: Json) -> str:
    """The path of an uploaded file."""
    return f"/v1/files/{_escape(file.get('id'))}"
