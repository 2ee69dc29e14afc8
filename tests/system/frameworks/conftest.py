import socket

import pytest

from tests.system.frameworks.builders import OpenAiAgents, PydanticAi
from tests.system.frameworks.model import Model


@pytest.fixture
def model():
    assert [name for _, name in socket.if_nameindex()] == [
        "lo"
    ], "run test_frameworks.py"
    with Model() as model:
        yield model
        model.shutdown()


@pytest.fixture(params=[PydanticAi, OpenAiAgents])
def framework(request, model):
    return request.param(model.url, "responses")


@pytest.fixture(params=["responses", "chat"])
def on_each_api(request, framework):
    framework.api = request.param
