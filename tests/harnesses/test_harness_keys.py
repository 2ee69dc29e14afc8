"""Creating a harness with an Idempotency-Key."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.servers import on_each_deployment, under_each_version
from tests.support.wire import refusal

BODY = {"base": "agent", "name": "Scribe"}


def create(wire, body=BODY, key="k"):
    return wire.post("/v1/harnesses", json=body, headers={"idempotency-key": key})


@on_each_deployment
@under_each_version
def test_requests_with_one_key_make_one_harness(wire):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: create(wire), range(8)))  # HKEY-2
    assert len({each.json()["id"] for each in replies}) == 1
    listed = wire.ok("GET", "/v1/harnesses")["harnesses"]
    assert [each["name"] for each in listed].count("Scribe") == 1


def test_a_repeat_gets_the_harness_as_it_now_is(wire):
    made = create(wire).json()
    wire.ok("PUT", f"/v1/harnesses/{made['id']}", json=BODY | {"name": "Clerk"})
    again = create(wire, dict(reversed(BODY.items()))).json()
    assert (again["id"], again["name"]) == (made["id"], "Clerk")  # GAP-49


def test_a_key_is_for_one_request_until_its_harness_is_deleted(wire):
    assert create(wire, {"base": "unknown"}).is_error  # A failure uses up no key.
    made, other = create(wire).json(), BODY | {"name": "Clerk"}
    assert refusal(create(wire, other)) == (409, "idempotency_key_reused")  # HKEY-3
    wire.ok("DELETE", f"/v1/harnesses/{made['id']}")
    assert create(wire, other).json()["id"] != made["id"]  # HKEY-4


def test_each_principal_has_its_own_keys(wire, token):
    made = create(wire).json()
    wire.headers["authorization"] = f"Bearer {token}"
    assert create(wire).json()["id"] != made["id"]
