"""The blocking and the asyncio client, which share all of their decisions.

    Client.run() -> flow -> steps -> driver -> generated client -> HTTP

A *flow* is a generator that decides what to do and does no I/O. Whenever it needs some,
it yields a *step* such as `SendRequest` or `Sleep`. A *driver* carries the step out, and
resumes the flow with the result, or raises the error inside it. So a flow reads like
blocking code, with `yield from` where asyncio has `await`:

    def harness_name(server: RemoteServer, harness_id: str) -> Flow[str]:
        harness = yield from server.call(_operations.GET_HARNESS, harness_id=harness_id)
        return harness.name

To add a feature, write its flow in `flows`, and give each client a method that hands
the flow to its driver. The command line uses only what this module exports.
"""

from uhpkit._client.failures import invalid_argument, never_connected
from uhpkit._client.flows.answering import explain_unstored
from uhpkit._client.flows.artifacts import cited_artifacts
from uhpkit._client.flows.requests import as_upload, for_answer
from uhpkit_api import models

__all__ = [
    "as_upload",
    "cited_artifacts",
    "explain_unstored",
    "for_answer",
    "invalid_argument",
    "models",
    "never_connected",
]
