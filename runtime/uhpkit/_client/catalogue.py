"""Flows that list and change what a server holds."""

import os
from contextlib import suppress
from functools import partial

from uhpkit._client.link import Link
from uhpkit._client.steps import Emit, Fetch, Flow, offload, once
from uhpkit._util import bundles
from uhpkit_api import _operations, errors, models

_PAGE = 100


def sessions(link: Link, harness_id: str | None) -> Flow[None]:
    yield from link.require("session_listing")
    cursors: set[str | None] = set()
    cursor = None
    while cursor not in cursors:
        cursors.add(cursor)
        page = yield from link.call(
            _operations.LIST_SESSIONS, limit=_PAGE, cursor=cursor, harness=harness_id
        )
        for session in page.sessions:
            yield Emit(session)
        if not (cursor := page.next_cursor):
            return
    raise errors.ProtocolError("The server's pages of sessions go round in a circle")


def install_plugin(
    link: Link, harness_id: str, path: str | os.PathLike[str]
) -> Flow[models.Plugin]:
    name, plugin = yield from offload(partial(_packed, path), abandon_on_cancel=True)
    yield from link.require("plugins")
    for _ in range(link.policy.max_retries):
        with suppress(errors.PreconditionFailedError):  # ETAG-3
            return (yield from _add_plugin(link, harness_id, name, plugin))
    return (yield from _add_plugin(link, harness_id, name, plugin))


def _add_plugin(
    link: Link, harness_id: str, name: str, plugin: models.Plugin
) -> Flow[models.Plugin]:
    """Read a harness, and write it back with the plugin unless it has changed since."""
    fetch = Fetch(_operations.GET_HARNESS, {"harness_id": harness_id})
    harness, etag = yield from link.policy.persist(lambda: once(fetch))
    fields = harness.model_fields_set & models.HarnessCreate.model_fields.keys()
    body = models.HarnessCreate(**{each: getattr(harness, each) for each in fields})
    by_name = {each.name: each for each in harness.plugins or ()}
    body.plugins = list((by_name | {name: plugin}).values())
    # A proxy that compresses answers weakens their tags, and a weak one never matches.
    is_strong = etag is not None and etag.startswith('"')
    written = yield from link.call(
        _operations.UPDATE_HARNESS,
        harness_id=harness_id,
        body=body,
        if_match=etag if is_strong else None,
    )
    for each in written.plugins or ():
        if each.name == name:
            return each
    raise errors.ProtocolError(f"The server did not keep the plugin {name!r}")


def _packed(path: str | os.PathLike[str]) -> tuple[str, models.Plugin]:
    # Most programs install nothing, and need not import a YAML parser.
    from uhpkit._plugins import authoring, loader, reading, search
    from uhpkit._plugins.model import PluginError

    with search.readable():
        tree, label = search.root(path)
        package = loader.load(tree, label)
        if not package.manifest:
            fatal = next(d for d in package.diagnostics if d.skipped == reading.PLUGIN)
            raise PluginError(f"{label}/{fatal.file}:{fatal.line}: {fatal.message}")
        files = bundles.encode(authoring.contents(tree))
    return package.manifest["name"], models.Plugin.model_validate({"files": files})
