"""Reads the public names of a generated package from its text, to find any that are lost."""

import ast
from collections.abc import Iterator, Mapping, Sequence

from uhpkit_gen.diff.changes import BREAKING, Location, SpecChange
from uhpkit_gen.python.output import GeneratedPackage, existing_files


def find_lost(package: GeneratedPackage) -> list[SpecChange]:
    """Report each public name that is on disk, and that the package would no longer have."""
    try:
        lost = names_in(existing_files(package.folder)) - names_in(package.files)
    except SyntaxError:  # The generator works when its earlier output is broken.
        return []
    outermost = [name for name in sorted(lost) if name.rpartition(".")[0] not in lost]
    locations = [Location("Python", name, python=name) for name in outermost]
    return [each.change(BREAKING, "is no longer generated") for each in locations]


def names_in(files: Mapping[str, str]) -> set[str]:
    """The dotted names of modules' members, classes' members and methods' arguments."""
    names: set[str] = set()
    for file, text in files.items():
        is_public = file.endswith(".py") and not file.startswith("_")
        if is_public and file != "typed_dicts.py":  # It repeats the models' names.
            names.update(_defined_names(file.removesuffix(".py"), ast.parse(text).body))
    return names


def _defined_names(owner: str, body: Sequence[ast.stmt]) -> Iterator[str]:
    for statement in body:
        match statement:
            case ast.ClassDef(name=name):
                yield f"{owner}.{name}"
                yield from _defined_names(f"{owner}.{name}", statement.body)
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                yield f"{owner}.{name}"
                for each in statement.args.args + statement.args.kwonlyargs:
                    yield f"{owner}.{name}.{each.arg}"
            case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]):
                if not name.startswith("_"):
                    yield f"{owner}.{name}"
