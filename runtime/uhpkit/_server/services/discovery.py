from importlib.metadata import version

from uhpkit._server.context import Service
from uhpkit_api import models
from uhpkit_api.server import Call, DiscoveryApi

_IMPLEMENTATION = {"name": "uhpkit", "version": version("uhpkit")}


class Discovery(Service, DiscoveryApi):
    async def get_discovery(self, call: Call) -> models.Discovery:
        _ = self._engine  # A server that has not started can do none of this.
        document = {**call.discovery, "implementation": _IMPLEMENTATION}
        return models.Discovery.model_validate(document)
