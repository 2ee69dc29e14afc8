"""The Discovery chapter's one operation."""

from uhpkit._http import capabilities
from uhpkit._http.context import Service
from uhpkit_api import models
from uhpkit_api.server import Call, DiscoveryApi


class DiscoveryService(Service, DiscoveryApi):
    """Says what this server speaks and can do."""

    async def get_discovery(self, call: Call) -> models.Discovery:
        # Until it has started, it can do none of this.
        return capabilities.discovery(call, self._harnesses, self._context.settings)
