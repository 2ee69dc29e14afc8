"""What callers are told when the connection breaks while their task is being committed."""

import pytest

from tests.support.postgres import query

DIE_IN_COMMIT = """
    CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NULL; END';
    CREATE CONSTRAINT TRIGGER die AFTER INSERT ON responses
    DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION die();
"""


@pytest.mark.parametrize("prefix", ["/v1", "/openai/v1"])
def test_stock_clients_are_told_not_to_send_it_again(wire, database_url, prefix):
    query(database_url, DIE_IN_COMMIT)
    answer = wire.post(f"{prefix}/responses", json={"input": "Hi"})
    assert (answer.status_code, answer.headers["x-should-retry"]) == (503, "false")
