from importlib.metadata import version
from typing import Any

from uhpkit._http.context import Service
from uhpkit_api import models, plugins
from uhpkit_api.server import Call, DiscoveryApi

_IMPLEMENTATION = {"name": "uhpkit", "version": version("uhpkit")}


class DiscoveryService(Service, DiscoveryApi):
    async def get_discovery(self, call: Call) -> models.Discovery:
        _ = self._engine  # A server that has not started can do none of this.
        document: dict[str, Any] = {**call.discovery, "implementation": _IMPLEMENTATION}
        if document["capabilities"].get("plugins"):  # PLUG-1
            document["plugin_schemas"] = [plugins.MANIFEST_SCHEMA]
        return models.Discovery.model_validate(document)
