"""The packages of the other modules here pass the checks that their users run."""

import subprocess
import sys

from tests.generator.requests import test_bodies, test_parameters, test_security
from tests.support.generating import generate, openapi


def test_every_kind_of_input_is_typed_and_clean(tmp_path):
    documents = [
        each.DOCUMENT for each in (test_bodies, test_parameters, test_security)
    ]
    paths = {path: item for each in documents for path, item in each["paths"].items()}
    merged = openapi(test_bodies.SCHEMAS | test_parameters.SCHEMAS, paths)
    merged["components"]["securitySchemes"] = test_security.SCHEMES
    folder = generate(tmp_path, merged).folder
    for tool in (["ruff", "check"], ["mypy", "--strict"]):
        subprocess.run([sys.executable, "-m", *tool, folder], cwd=tmp_path, check=True)
