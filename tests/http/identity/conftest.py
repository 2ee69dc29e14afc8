import json
from functools import partial

import pytest

from tests.support.identities import token_command
from tests.support.issuer import running_issuer


@pytest.fixture
def issuer():
    with running_issuer() as issuer:
        yield issuer


@pytest.fixture
def tokens(data_dir, database_url):
    """Runs `uhpkit token` on the test's store."""
    return partial(token_command, data_dir, database_url)


@pytest.fixture
def new_token(tokens):
    def create(*arguments):
        result = tokens("create", *arguments)
        assert result.exit_code == 0, result.output
        return result.stdout.strip()

    return create


@pytest.fixture
def listed(tokens):
    """Gives what `token list --json` says of each principal's token."""
    return lambda: {
        each["principal"]: each
        for each in json.loads(tokens("list", "--json").stdout)["tokens"]
    }
