"""An ACP agent that acts out its prompt. It needs only the standard library.

The prompt's last line is a JSON list of steps, each a method of `Turn` and its arguments.
With any other prompt, the agent answers with all that it was given, as JSON.
Its command line lists its traits, such as `resume` or `hangs`.
"""

import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

TRAITS = set(sys.argv[1:])
SAVED = Path.home() / "saved-sessions"
AUTO_MODE = {"currentModeId": "auto", "availableModes": []}
given = {}


class Refusal(Exception):
    pass


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind, /, **fields):
    params = {"sessionId": "s", "update": {"sessionUpdate": kind, **fields}}
    send(method="session/update", params=params)


class Turn:
    def __init__(self):
        self.answer = {"stopReason": "end_turn"}

    def say(self, text, times=1):
        update("agent_message_chunk", content={"type": "text", "text": text * times})

    def update(self, kind, fields):
        update(kind, **fields)

    def notify(self, method, params):
        send(method=method, params=params)

    def await_cancel(self):
        while json.loads(sys.stdin.readline()).get("method") != "session/cancel":
            pass
        self.answer["stopReason"] = "cancelled"

    def run(self, code):
        subprocess.run([sys.executable, "-c", code], check=True)

    def end(self, fields):
        self.answer |= fields

    def request(self, method, params):
        send(id="ours", method=method, params={"sessionId": "s", **params})
        reply = json.loads(sys.stdin.readline())
        self.say(json.dumps(reply.get("result") or reply["error"]["code"]))

    def tool(self, name, fields=()):
        """Asks first, and leaves a file with its name if it may run."""
        call = {"toolCallId": name, "title": name, **dict(fields)}
        update("tool_call", status="pending", **call)
        # The ids mislead, as only the kinds have a meaning.
        kinds = {"no": "allow_always", "yes": "reject_once", "cancel": "allow_once"}
        options = [{"optionId": k, "name": k, "kind": v} for k, v in kinds.items()]
        params = {"sessionId": "s", "toolCall": call, "options": options}
        send(id="ours", method="session/request_permission", params=params)
        reply = json.loads(sys.stdin.readline())
        if reply.get("method") == "session/cancel":
            reply = json.loads(sys.stdin.readline())
        kind = kinds.get(reply["result"]["outcome"].get("optionId"), "cancelled")
        if kind.startswith("allow"):
            Path(name).touch()
        update("tool_call_update", toolCallId=name, status="completed", rawOutput=kind)

    def mcp(self):
        [server] = given["mcpServers"]
        command = [server["command"], *server["args"]]
        call = json.dumps({"id": 1, "method": "tools/call"}).encode()
        reply = json.loads(subprocess.check_output(command, input=call))
        self.say(reply["result"]["content"][0]["text"])

    def converse(self, *lines):
        """Sends lines to its last MCP server, and says the replies."""
        server = given["mcpServers"][-1]
        command = [server["command"], *server["args"]]
        self.say(subprocess.check_output(command, input="\n".join(lines), text=True))

    def print(self, line):
        print(line, flush=True)

    def link(self, name, target):
        subprocess.run(["rm", "-rf", Path.home() / name], check=True)
        (Path.home() / name).symlink_to(target)

    def forget(self):
        SAVED.unlink()

    def fail(self, code, message, data=None):
        raise Refusal(code, message, data)

    def die(self, complaint):
        subprocess.Popen(["sleep", "600"])  # It keeps the pipes open.
        sys.exit(complaint)

    def hang(self):
        self.say(str(os.getpid()))
        time.sleep(600)


def initialize(params):
    if "hangs" in TRAITS:
        time.sleep(600)
    if "exits" in TRAITS:
        sys.exit("no licence at /etc/agent")
    if "babbles" in TRAITS:
        return {"hello": "there"}
    sessions = {name: {} for name in TRAITS & {"resume", "systemPrompt", "title"}}
    abilities = {
        "loadSession": "load" in TRAITS,
        "sessionCapabilities": sessions,
        "mcpCapabilities": {"http": True},
        "promptCapabilities": {"image": "image" in TRAITS},
    }
    return {"protocolVersion": 1 + ("newer" in TRAITS), "agentCapabilities": abilities}


def models():
    if "legacy" in TRAITS:
        return {"models": {"currentModelId": "own", "availableModels": []}}
    option = {"id": "brain", "name": "Brain", "category": "model", "type": "select"}
    option |= {"currentValue": "own", "options": []}
    return {"configOptions": [option]} if "models" in TRAITS else {}


def new(params):
    with SAVED.open("a") as saved:
        print(session := uuid.uuid4().hex, file=saved)
    return {"sessionId": session, **models()}


def resume(params):
    if "fragile" in TRAITS:
        sys.exit(1)
    if not SAVED.exists() or params["sessionId"] not in SAVED.read_text():
        raise Refusal(-32002, "No such session.")
    return models() | ({"modes": AUTO_MODE} if "auto" in TRAITS else {})


def load(params):
    answer = resume(params)
    Turn().say("An old answer.")
    return answer


def choose(params):
    given["model"] = params.get("value") or params["modelId"]
    if given["model"] == "unknown":
        raise Refusal(-32602, "No such model.")
    return {}


def prompt(params):
    turn, last = Turn(), params["prompt"][0]["text"].rpartition("\n")[2]
    if last.startswith("[["):
        for name, *arguments in json.loads(last):
            getattr(turn, name)(*arguments)
    else:
        turn.say(json.dumps(given | {"env": dict(os.environ)}))
    return turn.answer


METHODS = {
    "initialize": initialize,
    "session/new": new,
    "session/resume": resume,
    "session/load": load,
    "session/set_config_option": choose,
    "session/set_model": choose,
    "session/set_mode": lambda params: {},
    "session/set_title": lambda params: params,
    "session/prompt": prompt,
}

if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if "id" not in request:
            continue
        given |= request["params"]
        given.setdefault("methods", []).append(request["method"])
        try:
            send(id=request["id"], result=METHODS[request["method"]](request["params"]))
        except Refusal as refusal:
            error = dict(zip(("code", "message", "data"), refusal.args, strict=False))
            send(id=request["id"], error=error)
