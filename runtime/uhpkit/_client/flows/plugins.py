"""Installs a plugin package in a harness."""

import os
from functools import partial

from uhpkit._client.flows import harnesses
from uhpkit._client.remote_server import RemoteServer
from uhpkit._client.steps import Flow, offload
from uhpkit._util import bundles
from uhpkit._util.screening import Warn, log_warning
from uhpkit_api import errors, models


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

    def add(body: models.HarnessCreate) -> models.HarnessCreate:
        by_name = {each.name: each for each in body.plugins or ()}
        body.plugins = list((by_name | {name: plugin}).values())
        return body

    written = yield from harnesses.edit(server, harness_id, add)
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
