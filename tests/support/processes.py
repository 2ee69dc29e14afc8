"""`uhpkit serve` as a real process."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support import ROOT
from tests.support.serving import wait_for
from tests.support.wire import Wire

UHPKIT = Path(sys.executable).parent / "uhpkit"
SCRIPTED = "tests.support.scripted:agent"
KEY = "test-key"


class ServerProcess:
    """Can be killed and started again on the same data folder, with a new port."""

    def __init__(self, folder, *arguments, key=KEY, **settings):
        self.data = folder / "data"
        self.log = folder / "server.log"
        self.key = key
        self.command = [
            UHPKIT,
            "serve",
            *arguments,
            "--port",
            "0",
            "--data-dir",
            self.data,
        ]
        self.command += [f"--set={name}={value}" for name, value in settings.items()]

    def start(self, **popen):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("UHP")}
        environment |= {"UHP_API_KEY": self.key} if self.key else {}
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                self.command, cwd=ROOT, env=environment, stdout=log, stderr=log, **popen
            )

        def announced():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"Serving UHP at (\S+)\n", self.log.read_text())

        self.url = wait_for(announced, 60)[1]
        self.wire = Wire(self.url, self.key)
        return self

    def log_records(self, count, **wanted):
        """The JSON log lines that have these fields, once there are `count` of them."""

        def found():
            whole_lines = self.log.read_text().split("\n")[:-1]
            records = [json.loads(each) for each in whole_lines if each.startswith("{")]
            matching = [each for each in records if wanted.items() <= each.items()]
            return matching if len(matching) >= count else None

        return wait_for(found)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.kill()
