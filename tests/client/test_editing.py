"""`edit_harness` loses neither another writer's change nor a field that it does not know."""

import json

from tests.support.clients import Mock, both_clients, connected, scripted_server
from uhpkit_api import models


@both_clients
def test_an_edit_is_redone_on_top_of_a_rival(kind, tmp_path):  # ETAG-3
    with (
        scripted_server(tmp_path) as url,
        connected(kind, url) as client,
        connected("blocking", url) as rival,
    ):
        made = client.create_harness(models.HarnessCreate(base="agent", name="Old"))
        seen = []

        def change(body):
            if not seen:
                renamed = models.HarnessCreate(base="agent", name="New")
                rival.update_harness(made.id, renamed)
            seen.append(body.name)
            body.max_step = 3
            return body

        edited = client.edit_harness(made.id, change)
    assert seen == ["Old", "New"] and (edited.name, edited.max_step) == ("New", 3)


@both_clients
def test_a_servers_own_fields_are_written_back(kind):
    kept = {"name": "A", "base": "b", "acme_region": "north"}
    read = kept | {"id": "chrn_1", "baseLabel": "B", "maxStep": 2}
    mock = Mock({"/v1/harnesses/chrn_1": read})
    with connected(kind, mock) as client:
        client.edit_harness("chrn_1", lambda body: body)
    assert json.loads(mock.requests[-1].content) == kept | {"max_step": 2}
