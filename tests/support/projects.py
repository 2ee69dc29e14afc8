"""An environment, as its owner works with it over the wire."""

from urllib.parse import quote

from tests.support.serving import wait_for
from tests.support.wire import text_of

ROOT = "/v1/environments"


class Project:
    def __init__(self, wire, name="Studio", files=None, **fields):
        self.wire = wire
        self.id = wire.ok("POST", ROOT, json={"name": name, **fields})["id"]
        self.path = f"{ROOT}/{self.id}"
        for path, content in (files or {}).items():
            assert self.put(path, content).status_code == 200

    def read(self):
        return self.wire.ok("GET", self.path)

    def file(self, path):
        return f"{self.path}/files/{quote(path)}"

    def put(self, path, content):
        return self.wire.put(self.file(path), content=content)

    def take(self, archive, **params):
        return self.wire.post(f"{self.path}/import", content=archive, params=params)

    def clone(self, url, **git):
        return self.wire.post(f"{self.path}/import", json={"git": {"url": url, **git}})

    def tree(self):
        entries = self.wire.ok("GET", f"{self.path}/files")["entries"]
        return {
            e["path"]: None if e["dir"] else self.wire.get(self.file(e["path"])).content
            for e in entries
        }

    def start(self):
        return self.wire.ok("POST", f"{self.path}/build")["version"]

    def record(self, version):
        return self.wire.ok("GET", f"{self.path}/builds/{version}")

    def ended(self, version):
        wait_for(lambda: self.record(version)["status"] != "building", 300)
        return self.record(version)

    def build(self, status="ready"):
        record = self.ended(self.start())
        assert record["status"] == status, record["error"] + record["log"]
        return record

    def versions(self):
        """Builds, and gives the version of each package that was installed."""
        return {each["name"]: each["version"] for each in self.build()["packages"]}

    def start_held(self):
        """A build that has reached its script, and stays there."""
        self.put("setup.sh", "echo holding; sleep 120")
        version = self.start()
        wait_for(lambda: "holding" in self.record(version)["log"])
        return version

    def run(self, script, **fields):
        return self.wire.run(script, metadata={"environment": self.id}, **fields)

    def says(self, script, **fields):
        return text_of(self.run(script, **fields))
