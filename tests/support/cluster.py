"""Replicas and workers as real processes, on one database and one data folder."""

import itertools
import os
import subprocess
from contextlib import ExitStack

from tests.support import ROOT
from tests.support.postgres import lasting_port
from tests.support.processes import KEY, SCRIPTED, UHPKIT
from tests.support.serving import wait_for
from tests.support.wire import Wire


class ClusterProcess:
    """A replica or a worker. It can be killed and started again, on the same port."""

    def __init__(self, command, log, greeting, port=None, host="127.0.0.1"):
        self.command, self.log, self._greeting = command, log, greeting
        self.port, self.url = port, f"http://{host}:{port}"
        self.wire = Wire(self.url, KEY)

    def launch(self):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("UHP")}
        with self.log.open("a") as log:
            self._log_offset = self.log.stat().st_size
            self.process = subprocess.Popen(
                self.command,
                cwd=ROOT,
                env=environment | {"UHP_API_KEY": KEY},
                stdout=log,
                stderr=log,
            )
        return self

    def ready(self):
        def has_greeted():
            assert self.process.poll() is None, self.log.read_text()
            return self._greeting in self.log.read_bytes()[self._log_offset :]

        wait_for(has_greeted, 60)
        return self

    def probe_status(self, path):
        return self.wire.probe(path).status_code

    def kill(self):
        self.process.kill()
        self.process.wait()


class Cluster(ExitStack):
    """Starts replicas and workers, and kills them when it is left."""

    def __init__(self, folder, database, *arguments):
        super().__init__()
        self.program = [UHPKIT]
        self.folder, self.database, self.data = folder, database, folder / "data"
        self.store = ("--database", database, "--data-dir", self.data)
        self._arguments, self._numbers = arguments or [SCRIPTED], itertools.count()

    def _launch(self, words, settings, greeting, port, host="127.0.0.1"):
        command = [*self.program, *words, *self._arguments, *self.store]
        command += [f"--set={name}={value}" for name, value in settings.items()]
        log = self.folder / f"{words[0]}-{next(self._numbers)}.log"
        member = ClusterProcess(command, log, greeting, port, host).launch()
        self.callback(member.kill)
        return member

    def start(self, replicas=0, workers=0, **settings):
        """All at once. A worker's port is for its operator."""
        members = []
        for port in (lasting_port() for _ in range(replicas)):
            words = ("serve", f"--port={port}")
            members.append(self._launch(words, settings, b"Serving UHP", port))
        for port in (lasting_port() for _ in range(workers)):
            own = {"metrics_port": port, **settings}
            members.append(self._launch(["worker"], own, b"Waiting for work", port))
        return [each.ready() for each in members]

    def start_at(self, hosts, port):
        """A replica on the same port of each loopback address, as in containers."""
        commands = [("serve", f"--host={host}", f"--port={port}") for host in hosts]
        members = [
            self._launch(words, {}, b"Serving UHP", port, host)
            for words, host in zip(commands, hosts, strict=True)
        ]
        return [each.ready() for each in members]
