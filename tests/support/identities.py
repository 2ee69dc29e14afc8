"""Calls a server with any token, on routes that need not be UHP's."""

import httpx2

from tests.support.generating import uhpkit


def ask(wire, token, method, path, **options):
    return httpx2.request(
        method,
        wire.base_url.join(path),
        headers={"authorization": f"Bearer {token}"},
        timeout=30,
        verify=False,
        **options,
    )


def who(wire, token):
    """The principal that a server takes a token for, or the status of its refusal."""
    answer = ask(wire, token, "GET", "/uhpkit/v1/me")
    return answer.json()["principal"] if answer.is_success else answer.status_code


def token_command(data_dir, database_url, *arguments):
    store = ["--database", database_url] if database_url else []
    return uhpkit("token", *arguments, "--data-dir", data_dir, *store)
