"""The Plugins chapter's own operations. Plugins are installed by writing a harness."""

from functools import partial

from uhpkit._harnesses import installed_plugins, presentation
from uhpkit._harnesses.configured import ConfiguredHarness
from uhpkit._http import json_lists
from uhpkit._http.context import Service
from uhpkit_api import errors, models
from uhpkit_api.server import Call, PluginsApi


class PluginsService(Service, PluginsApi):
    """Shows an installed plugin's files, and exports a harness as a plugin."""

    async def get_plugin_files(
        self, call: Call, *, harness_id: str, plugin_name: str
    ) -> json_lists.Reply:
        harness = await self._harnesses.get(call.principal, harness_id)
        for plugin in harness.config.plugins or ():
            if plugin.name == plugin_name:
                show = partial(presentation.file_list, plugin.files)
                return await json_lists.of_model(harness.size, show)
        raise errors.PluginNotFoundError("The harness has no such plugin.")

    async def export_harness_plugin(
        self, call: Call, *, harness_id: str
    ) -> json_lists.Reply:
        harness = await self._harnesses.get(call.principal, harness_id)
        return await json_lists.of_model(harness.size, partial(_exported, harness))


def _exported(harness: ConfiguredHarness) -> models.Plugin:
    plugin = installed_plugins.export(harness.row.id, harness.config)
    plugin.files = presentation.files(plugin.files)
    return plugin
