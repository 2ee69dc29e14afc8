"""The checks' own HTTP client, which accepts any reply so that a check can judge it."""

from uhpkit._check.client import paths
from uhpkit._check.client.replies import HttpReply, Json, StreamReply
from uhpkit._check.client.server import ServerUnderTest

__all__ = ["HttpReply", "Json", "ServerUnderTest", "StreamReply", "paths"]
