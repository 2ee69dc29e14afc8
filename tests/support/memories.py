"""Works with memories over HTTP."""

from tests.support.wire import Wire, refusal

MEMORIES = "/v1/memories"
ALL = ["read", "write", "create", "delete"]
EVERYTHING = {"field": "time.written_at", "op": "gt", "value": "2000-01-01"}
"""A filter that every record passes."""
NOT_FOUND, FORBIDDEN = (404, "memory_not_found"), (403, "memory_forbidden")
NO_RECORD, INVALID = (404, "memory_record_not_found"), (422, "memory_invalid")


def ids(listed):
    return [each["id"] for each in listed]


def reference(rel, record):
    return {"rel": rel, "memory_id": record["memory_id"], "record_id": record["id"]}


def file_part(wire, content, name="a.bin", media_type="application/octet-stream"):
    upload = wire.ok("POST", "/v1/files", files={"file": (name, content, media_type)})
    return {"type": "file", "file": {"id": upload["id"]}}


def text_in(record):
    return "".join(part.get("text", "") for part in record["content"])


class Memory:
    """One memory, as one caller reaches it. `tail` is a path below the memory's own."""

    def __init__(self, wire: Wire, memory_id: str):
        self.wire, self.id = wire, memory_id

    @classmethod
    def create(cls, wire, name="notes", **fields):
        return cls(wire, wire.ok("POST", MEMORIES, json={"name": name, **fields})["id"])

    def child(self, name="child", **fields):
        return self.create(self.wire, name, parent_id=self.id, **fields)

    def seen_by(self, wire):
        return Memory(wire, self.id)

    def send(self, method, tail="", key=None, **fields):
        """Send fields as the query of a GET, and otherwise as the body."""
        return self.wire.request(
            method,
            f"{MEMORIES}/{self.id}{tail}",
            headers={"idempotency-key": key} if key else {},
            **{"params" if method in ("GET", "DELETE") else "json": fields},
        )

    def ok(self, method, tail="", **fields):
        response = self.send(method, tail, **fields)
        assert response.status_code == 200, response.text
        return response.json()

    def refusal(self, method, tail="", **fields):
        return refusal(self.send(method, tail, **fields))

    def grant(self, name, *privileges):
        principal = f"member:{name}"
        return self.ok("POST", "/grants", principal=principal, privileges=privileges)

    def remember(self, content="something", **fields):
        return self.ok("POST", "/records", content=content, **fields)

    def observe(self, *contents, **fields):
        episodes = [{"content": each} for each in contents]
        return self.ok("POST", "/observe", episodes=episodes, **fields)["data"]

    def get(self, record, **query):
        return self.ok("GET", f"/records/{record['id']}", **query)

    def revise(self, record, **fields):
        return self.ok("PATCH", f"/records/{record['id']}", **fields)

    def forget(self, record):
        return self.ok("DELETE", f"/records/{record['id']}")

    def erase(self, *records, **fields):
        return self.ok("POST", "/erase", record_ids=ids(records), **fields)

    def history(self, record):
        return self.ok("GET", f"/records/{record['id']}/history")["data"]

    def download(self, record, index=0, **query):
        return self.send("GET", f"/records/{record['id']}/content/{index}", **query)

    def records(self, **query):
        return self.ok("GET", "/records", **query)["data"]

    def found(self, filters=EVERYTHING, **fields):
        """The records that a search gives."""
        reply = self.ok(
            "POST", "/recall", **{"filters": filters, "limit": 100} | fields
        )
        return [each["record"] for each in reply["results"]]
