"""Spends tokens, and reads the ledger over HTTP."""

from collections import Counter

import httpx2
import pytest

from tests.support.scripted import script

# For what the two databases do each in its own way, so that neither half is optional.
BOTH_STORES = pytest.mark.parametrize("deployment", ["single", "cluster"])


def spend(wire, input_tokens, **fields):
    """Run a task that reads so many tokens, and writes one."""
    return wire.run(script(["usage", input_tokens, 1]), **fields)


def get_usage(wire, **query):
    url = wire.base_url.join("/uhpkit/v1/usage")
    return httpx2.get(url, params=query, headers=wire.headers, verify=False)


def ledger(wire, **query):
    reply = get_usage(wire, **query)
    assert reply.status_code == 200, reply.text
    return reply.json()["usage"]


def counted(wire):
    total = Counter()
    for row in ledger(wire):
        total.update({k: row[k] for k in ("tasks", "input_tokens", "output_tokens")})
    return total
