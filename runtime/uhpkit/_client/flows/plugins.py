"""Installs a plugin package in a harness."""

import os
from contextlib import suppress
from functools import partial

from uhpkit._client.remote_server import RemoteServer
from uhpkit._client.steps import DecodedReply, Flow, SendRequest, offload
from uhpkit._util import bundles
from uhpkit._util.screening import Warn, log_warning
from uhpkit_api import errors, models
from uhpkit_api._operations import GET_HARNESS, UPDATE_HARNESS


def install(
    server: RemoteServer,
    harness_id: str,
    path: str | os.PathLike[str],
    gitignore: bool,
    on_warning: Warn | None,
) -> Flow[models.Plugin]:
    """Add a package to a harness, trying again if the harness changes meanwhile."""
    pack = partial(_pack, path, gitignore)
    name, plugin, warnings = yield from offload(pack, abandon_on_cancel=True)
    for warning in warnings:
        (on_warning or log_warning)(warning)
    yield from server.require("plugins")
    for _ in range(server.retry_policy.max_retries):
        with suppress(errors.PreconditionFailedError):  # ETAG-3
            return (yield from _add_plugin(server, harness_id, name, plugin))
    return (yield from _add_plugin(server, harness_id, name, plugin))


def _add_plugin(
    server: RemoteServer, harness_id: str, name: str, plugin: models.Plugin
) -> Flow[models.Plugin]:
    """Read a harness, and write it back with the plugin unless it has changed since."""

    def fetch() -> Flow[DecodedReply]:
        reply: DecodedReply = yield SendRequest(GET_HARNESS, {"harness_id": harness_id})
        return reply

    harness, etag = yield from server.retry_policy.run(fetch)
    fields = harness.model_fields_set & models.HarnessCreate.model_fields.keys()
    body = models.HarnessCreate(**{each: getattr(harness, each) for each in fields})
    by_name = {each.name: each for each in harness.plugins or ()}
    body.plugins = list((by_name | {name: plugin}).values())
    # A proxy that compresses answers weakens their tags, and a weak one never matches.
    is_strong = etag is not None and etag.startswith('"')
    written = yield from server.call(
        UPDATE_HARNESS,
        harness_id=harness_id,
        body=body,
        if_match=etag if is_strong else None,
    )
    for each in written.plugins or ():
        if each.name == name:
            return each
    raise errors.ProtocolError(f"The server did not keep the plugin {name!r}")


def _pack(
    path: str | os.PathLike[str], gitignore: bool
) -> tuple[str, models.Plugin, list[str]]:
    # Most programs install nothing, and need not import a YAML parser.
    from uhpkit._plugins import packing

    name, (files, warnings) = packing.read_for_install(path, gitignore=gitignore)
    return (
        name,
        models.Plugin.model_validate({"files": bundles.encode(files)}),
        warnings,
    )
