"""Writes documents of several files, and reads what the commands say of them."""

import json
import re
from textwrap import dedent

from tests.support.generating import uhpkit

HEAD = "openapi: 3.1.0\ninfo: {title: T, version: '1'}\n"


def write_files(folder, files):
    """Write each file from its text or its JSON value, and return the first."""
    for name, content in files.items():
        file = folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        is_text = isinstance(content, str)
        text = dedent(content) if is_text else json.dumps(content, indent=1)
        file.write_text(text, encoding="utf-8")
    return folder / next(iter(files))


def exported(file, *options):
    """The document as later stages see it."""
    out = file.parent / "exported.json"
    result = uhpkit("spec", "export", "--spec", file, "--out", out, *options)
    assert result.exit_code == 0, result.output
    return json.loads(out.read_text(encoding="utf-8"))


def refusals(file, *options):
    """The errors of a `generate` that must fail, with paths from the file's folder."""
    result = uhpkit("generate", "--spec", file, "--out", file.parent / "api", *options)
    assert result.exit_code == 2, result.output
    return messages(result.stderr, "error", file.parent)


def messages(output, level, folder):
    """The errors or the warnings in a command's output."""
    return re.findall(rf"(?m)^{level}: (.*)", output.replace(f"{folder}/", ""))


def accepts(model, value):
    try:
        model.model_validate(value)
    except ValueError:
        return False
    return True
