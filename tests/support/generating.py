"""Runs the command line, and imports what it generates."""

import importlib
import json
import sys
import uuid
from types import SimpleNamespace

from click.testing import CliRunner

from uhpkit_cli.main import main


def uhpkit(*arguments, stdin=None):
    arguments = [str(each) for each in arguments]
    return CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)


def openapi(schemas=None, paths=None, **rest):
    return {
        "openapi": "3.1.0",
        "info": {"title": "Trial", "version": "1"},
        "paths": paths or {},
        "components": {"schemas": schemas or {}},
        **rest,
    }


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def json_content(schema):
    return {"content": {"application/json": {"schema": schema}}}


def save(folder, document, name="api.json"):
    file = folder / name
    file.write_text(json.dumps(document, indent=1))
    return file


def generate(folder, source):
    """Generate from a file, a document or options, and import every module."""
    if isinstance(source, dict):
        source = save(folder, source)
    options = source if isinstance(source, list) else ["--spec", source]
    out = folder / f"api_{uuid.uuid4().hex}"
    result = uhpkit("generate", *options, "--out", out)
    assert result.exit_code == 0, result.output
    sys.path.insert(0, str(folder))
    try:
        importlib.invalidate_caches()
        modules = {
            file.stem: importlib.import_module(f"{out.name}.{file.stem}")
            for file in out.glob("[a-z]*.py")
        }
    finally:
        sys.path.remove(str(folder))
    return SimpleNamespace(**modules, folder=out, warnings=result.stderr)
