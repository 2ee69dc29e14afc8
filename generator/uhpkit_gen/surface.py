"""The public names of a generated package, read from its text."""

import ast
from collections.abc import Iterator, Mapping, Sequence

from uhpkit_gen.diff.changes import BREAKING, Change, Place


def names(package: Mapping[str, str]) -> set[str]:
    """Modules' members, classes' members, and methods' arguments."""
    public = (name for name in package if name.endswith(".py") and name[0] != "_")
    return {
        found
        for name in public
        if name != "typed_dicts.py"  # It would repeat each of the models' names.
        for found in _defined(name.removesuffix(".py"), ast.parse(package[name]).body)
    }


def _defined(owner: str, body: Sequence[ast.stmt]) -> Iterator[str]:
    for statement in body:
        match statement:
            case ast.ClassDef(name=name):
                yield from (
                    f"{owner}.{name}",
                    *_defined(f"{owner}.{name}", statement.body),
                )
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                yield f"{owner}.{name}"
                for each in (*statement.args.args, *statement.args.kwonlyargs):
                    yield f"{owner}.{name}.{each.arg}"
            case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]):
                yield from [f"{owner}.{name}"] if name[0] != "_" else []


def losses(old: Mapping[str, str], new: Mapping[str, str]) -> list[Change]:
    try:
        lost = names(old) - names(new)
    except SyntaxError:  # The generator works when its earlier output is broken.
        return []
    return [
        Place("Python", name, python=name).change(BREAKING, "is no longer generated")
        for name in sorted(lost)
        if name.rpartition(".")[0] not in lost
    ]
