"""The routes and metrics of a running server, as it reports them."""

import re
import sys
from pathlib import Path

import httpx2
from prometheus_client.parser import text_string_to_metric_families

import uhpkit
from uhpkit_api.server import OPERATIONS


def entries(url, metrics_token):
    with _client(url, metrics_token) as client:
        return {*_operations(client), *_probes(client), *_metrics(client)}


def operator_entries(url, metrics_token):
    """The entries of a worker, which serves only probes and metrics."""
    with _client(url, metrics_token) as client:
        return {*_probes(client), *_metrics(client)}


def _client(url, token):
    headers = {"authorization": f"Bearer {token}"}
    return httpx2.Client(base_url=url, headers=headers, trust_env=False)


def _operations(client):
    versions = sorted(client.get("/v1/uhp").json()["versions"])
    yield from (f"version {each}" for each in versions)
    for path in _declared_paths():
        since = {}
        for version in versions:
            for method in _methods(client, path, version):
                since.setdefault(method, version)
        yield from (f"route {path} {m}: since {first}" for m, first in since.items())


def _declared_paths():
    """The paths of UHP's operations, and of any that the runtime declares itself."""
    _ = uhpkit.create_app  # This imports the server's modules.
    modules = [m for name, m in list(sys.modules.items()) if name.startswith("uhpkit.")]
    values = [value for module in modules for value in vars(module).values()]
    own = [each for each in values if isinstance(each, type(OPERATIONS[0]))]
    return {each.path for each in (*OPERATIONS, *own)}


def _methods(client, path, version):
    """No path takes TRACE, and the refusal lists the methods that it does take."""
    url = re.sub(r"{\w+}", "x", path)
    answer = client.request("TRACE", url, headers={"uhp-version": version})
    return answer.headers["allow"].split(", ") if answer.status_code == 405 else []


def _probes(client):
    """No table lists these, so each path of one word in the runtime's source is tried."""
    files = Path(uhpkit.__file__).parent.rglob("*.py")
    source = "".join(each.read_text(encoding="utf-8") for each in files)
    for path in set(re.findall(r'"(/[a-z][\w.]*/?)"', source)):
        if client.get(path).is_success:
            yield f"route {path} GET"


def _metrics(client):
    for family in text_string_to_metric_families(client.get("/metrics").text):
        if family.name.startswith("uhpkit_"):
            yield f"metric {family.name}: {family.type}"
            for sample in family.samples:
                yield from (f"metric {family.name}: label {k}" for k in sample.labels)
