"""Python projects, in the layouts that people have. Tools come from the machine's registry."""

import subprocess

import pytest

from tests.support.projects import Project
from tests.support.registries import registry, wheel

MAIN = "def main(): import six; print(six.__version__)"
APPLICATION = {"app/__init__.py": MAIN, "data/__init__.py": ""}
RUN = "python -c 'import app; app.main()'"
PROJECT = """
[project]
name = "studio"
version = "1"
readme = "absent.md"
"""
POETRY = """
[tool.poetry]
name = "studio"
version = "1"
"""
POETRY_BACKEND = """
[build-system]
requires = ["poetry-core"]
build-backend = "poetry.core.masonry.api"
"""
SETUP_CFG = """
[metadata]
name = studio
version = 1
[options]
py_modules = studio
install_requires = six==1.16.0
[options.entry_points]
console_scripts = studio = studio:main
"""
SETUP_PY = """
from setuptools import setup
setup(name="studio", version="1", py_modules=["studio"], install_requires=["six==1.16.0"],
      entry_points={"console_scripts": ["studio = studio:main"]})
"""
UV_LOCK = """
version = 1
[[package]]
name = "studio"
version = "1"
source = { virtual = "." }
[[package]]
name = "six"
version = "1.15.0"
source = { registry = "https://mirror.invalid/simple" }
resolution-markers = ["python_full_version < '3.9'"]
[[package]]
name = "six"
version = "1.16.0"
source = { registry = "https://mirror.invalid/simple" }
resolution-markers = ["python_full_version >= '3.9'"]
"""
POETRY_LOCK = """
[[package]]
name = "six"
version = "1.15.0"
markers = 'python_version < "3.9"'
[[package]]
name = "six"
version = "1.16.0"
markers = {main = 'python_version >= "3.9"'}
"""


def from_windows(text):
    return ("\ufeff" + text.replace("\n", "\r\n")).encode()


APPLICATIONS = {
    "uv": {"pyproject.toml": from_windows(PROJECT + 'dependencies = ["six==1.16.0"]')},
    "uv, locked": {
        "pyproject.toml": PROJECT
        + 'dependencies = ["six"]\n[tool.uv]\npackage = false',
        "uv.lock": from_windows(UV_LOCK),
    },
    "poetry, no package": {"pyproject.toml": """
            [tool.poetry]
            package-mode = false
            [tool.poetry.dependencies]
            python = "^3.9"
            six = "~1.16"
            no-such-extra = {version = "*", optional = true}
            [tool.poetry.group.dev.dependencies]
            no-such-tool = "*"
        """},
    "poetry, as it starts, locked": {
        "pyproject.toml": f'{POETRY}dependencies = {{six = "^1.10"}}{POETRY_BACKEND}',
        "poetry.lock": POETRY_LOCK,
    },
    "poetry 2, locked": {
        "pyproject.toml": f'{PROJECT}dependencies = ["six (>=1.10)"]{POETRY_BACKEND}',
        "poetry.lock": POETRY_LOCK,
    },
    "requirements": {
        "requirements.txt": from_windows("# café\n-r requirements/base.txt\n"),
        "requirements/base.txt": "-c pins.txt\r\nsix\r\n".encode("utf-16"),
        "requirements/pins.txt": from_windows("six==1.16.0\n"),
        "setup.py": "raise SystemExit(input('A script of its own: '))",
        "setup.cfg": "[flake8]\nmax-line-length = 99",
    },
}


@pytest.mark.parametrize("layout", APPLICATIONS)
def test_an_application_gets_its_dependencies(wire, layout):  # ENV-7
    project = Project(wire, files=APPLICATION | APPLICATIONS[layout])
    project.build()
    assert project.says(RUN) == "1.16.0\n"


PACKAGES = {
    "setup.py": {"setup.py": from_windows(SETUP_PY), "studio.py": MAIN},
    "setup.cfg": {"setup.cfg": from_windows(SETUP_CFG), "studio.py": MAIN},
    "poetry, no build system": {
        "pyproject.toml": POETRY
        + 'dependencies = {six = "1.16.0"}\nscripts = {studio = "studio:main"}',
        "src/studio/__init__.py": MAIN,
    },
    "uv, locked": {
        "pyproject.toml": PROJECT
        + 'dependencies = ["six"]\nscripts = {studio = "studio:main"}',
        "absent.md": "",
        "uv.lock": UV_LOCK,
        "src/studio/__init__.py": MAIN,
    },
}


@pytest.mark.parametrize("layout", PACKAGES)
def test_a_package_is_installed_with_its_commands(wire, layout):
    project = Project(wire, files=PACKAGES[layout])
    assert project.versions()["studio"] == "1"
    assert project.says("studio") == "1.16.0\n"


def test_the_source_does_not_hide_a_module_that_the_build_compiled(wire):
    files = {
        "setup.py": "from setuptools import Extension, setup\n"
        "setup(name='studio', packages=['studio'],"
        " ext_modules=[Extension('studio.fast', ['fast.c'])])",
        "studio/__init__.py": "",
        "fast.c": "#include <Python.h>\n"
        'static PyModuleDef module = {PyModuleDef_HEAD_INIT, "studio.fast"};\n'
        "PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }",
    }
    project = Project(wire, files=files)
    project.build()
    script = "python -c 'from studio import fast; print(fast.__name__)'"
    assert project.says(script) == "studio.fast\n"


def library(name, version, *dependencies):
    listed = list(dependencies)
    return (
        f'[project]\nname = "{name}"\nversion = "{version}"\ndependencies = {listed}\n'
    )


def test_uv_sources_win_over_namesakes_in_the_registry(wire, tmp_path):
    with registry(tmp_path / "pip", wheel("idna", "0.0.3")) as url:
        sources = f"""
            [tool.uv]
            workspace.members = ["parts/*", "../*"]
            index = [{{name = "own", url = "{url}", explicit = true}}]
            [tool.uv.sources]
            six = {{workspace = true}}
            attrs = {{path = "vendor/attrs", editable = true}}
            idna = {{index = "own"}}
        """
        files = {
            "pyproject.toml": library("studio", "1", "six", "idna") + sources,
            "parts/six/pyproject.toml": library("six", "0.0.1", "attrs"),
            "vendor/attrs/pyproject.toml": library("attrs", "0.0.2"),
        }
        versions = Project(wire, files=files).versions()
    assert [versions[n] for n in ("six", "attrs", "idna")] == [
        "0.0.1",
        "0.0.2",
        "0.0.3",
    ]


@pytest.fixture
def repository(tmp_path):
    """The URL of a package that is at version 2, and the commit of its version 1."""

    def git(*words):
        identity = ("-c", "user.name=test", "-c", "user.email=test@test.invalid")
        return subprocess.check_output(["git", *identity, *words], cwd=root, text=True)

    (root := tmp_path / "part").mkdir()
    git("init", "--initial-branch=main")
    for version in ("1", "2"):
        (root / "pyproject.toml").write_text(library("part", version))
        git("add", "."), git("commit", "-m", version)
    git("update-server-info")
    first = git("rev-parse", "HEAD~").strip()
    (root / ".git").rename(tmp_path / "part.git")
    with registry(tmp_path, {}) as url:
        yield f"{url}/part.git", first


@pytest.mark.parametrize("tool", ["uv", "poetry"])
def test_a_git_dependency_is_taken_at_its_locked_commit(wire, repository, tool):
    url, commit = repository
    source = f'part = {{git = "{url}", branch = "main"}}'
    locked = '[[package]]\nname = "part"\nversion = "1"\nsource = '
    files = {
        "uv": {
            "pyproject.toml": library("app", "1", "part")
            + f"[tool.uv.sources]\n{source}",
            "uv.lock": locked + f'{{git = "{url}?branch=main#{commit}"}}',
        },
        "poetry": {
            "pyproject.toml": f"{POETRY}package-mode = false\ndependencies.{source}",
            "poetry.lock": locked
            + f'{{type = "git", url = "{url}", resolved_reference = "{commit}"}}',
        },
    }
    project = Project(wire, files=files[tool])
    assert project.versions()["part"] == "1"


FAILURES = {
    "needs Python >=4, and this server has 3.": {
        "pyproject.toml": PROJECT + 'requires-python = ">=4"'
    },
    "needs Python ^4.0, not 3.": {
        "pyproject.toml": POETRY + 'dependencies = {python = "^4.0"}'
    },
    "pyproject.toml is not valid TOML": {"pyproject.toml": "[project"},
    "wrong at project.dependencies": {
        "pyproject.toml": PROJECT + 'dependencies = "six"'
    },
    "uv.lock is not valid TOML": {"pyproject.toml": PROJECT, "uv.lock": "<<<<<<< HEAD"},
    "in Pipfile, which a build does not read": {"Pipfile": '[packages]\nsix = "*"'},
    "in requirements/base.txt, which": {"requirements/base.txt": "six"},
    "No such file or directory: 'absent.txt'": {"requirements.txt": "-r absent.txt"},
    "Multiple top-level packages": APPLICATION
    | {"pyproject.toml": library("studio", "1") + 'scripts = {studio = "app:main"}'},
}


@pytest.mark.parametrize("cause", FAILURES)
def test_a_project_that_cannot_be_built_is_told_why(wire, cause):
    assert cause in Project(wire, files=FAILURES[cause]).build("failed")["error"]
