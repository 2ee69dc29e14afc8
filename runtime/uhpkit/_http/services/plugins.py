import asyncio

from uhpkit._harnesses import configuration, installed_plugins
from uhpkit._http.context import Service
from uhpkit_api import errors, models
from uhpkit_api.server import Call, PluginsApi


class PluginsService(Service, PluginsApi):
    async def get_plugin_files(
        self, call: Call, *, harness_id: str, plugin_name: str
    ) -> models.FileList:
        harness = await self._catalogue.get(call.principal, harness_id)
        for plugin in harness.config.plugins or ():
            if plugin.name == plugin_name:
                return models.FileList(files=configuration.shown_files(plugin.files))
        raise errors.PluginNotFoundError("The harness has no such plugin.")

    async def export_harness_plugin(
        self, call: Call, *, harness_id: str
    ) -> models.Plugin:
        harness = await self._catalogue.get(call.principal, harness_id)
        plugin = await asyncio.to_thread(
            installed_plugins.export, harness.row.id, harness.config
        )
        plugin.files = configuration.shown_files(plugin.files)
        return plugin
