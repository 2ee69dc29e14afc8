"""No option of `generate` or `spec` is dropped because it was given twice."""

import httpx2
import pytest

from tests.support import BUNDLED
from tests.support.generating import generate, uhpkit
from tests.support.serving import serving


def test_a_repeated_protocol_version_serves_those_versions(tmp_path):
    old, left_out, new = BUNDLED[:3]
    options = [f"--protocol-version={each}" for each in (new, old, new)]
    server = generate(tmp_path, options).server

    async def authenticate(token):
        return token

    app = server.create_app(server.Services(), authenticate=authenticate)
    with serving(app) as url:
        replies = {
            each: httpx2.get(f"{url}/v1/uhp", headers={"UHP-Version": each})
            for each in (old, left_out, new)
        }
    assert replies[left_out].json()["error"]["detail"] == {"supported": [old, new]}
    assert "environments" not in replies[old].json()["capabilities"]
    assert "environments" in replies[new].json()["capabilities"]


def test_each_repeated_version_must_be_bundled(tmp_path):
    options = ["--protocol-version=2020-01-01", f"--protocol-version={BUNDLED[0]}"]
    result = uhpkit("generate", *options, "--out", tmp_path / "api")
    assert result.exit_code == 2 and "2020-01-01: is not a bundled" in result.stderr


@pytest.mark.parametrize(
    ("command", "option"),
    [
        (["generate"], "--spec"),
        (["generate"], "--out"),
        (["spec", "check", "a.yaml"], "--twin"),
        (["spec", "validate", "a.json", "--as=Error"], "--protocol-version"),
    ],
)
def test_an_option_with_one_value_is_refused_twice(command, option):
    result = uhpkit(*command, option, "one", f"{option}=two")
    assert result.exit_code == 2 and f"Give {option} only once" in result.stderr
