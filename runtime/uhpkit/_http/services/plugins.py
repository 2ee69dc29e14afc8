"""The Plugins chapter's own operations. Plugins are installed by writing a harness."""

from uhpkit._harnesses import installed_plugins, presentation
from uhpkit._http.context import Service
from uhpkit._util import threads
from uhpkit_api import errors, models
from uhpkit_api.server import Call, PluginsApi


class PluginsService(Service, PluginsApi):
    """Shows an installed plugin's files, and exports a harness as a plugin."""

    async def get_plugin_files(
        self, call: Call, *, harness_id: str, plugin_name: str
    ) -> models.FileList:
        harness = await self._harnesses.get(call.principal, harness_id)
        for plugin in harness.config.plugins or ():
            if plugin.name == plugin_name:
                return models.FileList(files=presentation.files(plugin.files))
        raise errors.PluginNotFoundError("The harness has no such plugin.")

    async def export_harness_plugin(
        self, call: Call, *, harness_id: str
    ) -> models.Plugin:
        harness = await self._harnesses.get(call.principal, harness_id)
        plugin = await threads.run_bulk(
            installed_plugins.export, harness.row.id, harness.config
        )
        plugin.files = presentation.files(plugin.files)
        return plugin
