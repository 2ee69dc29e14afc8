"""Writes converted packages, each wholly or not at all, and never over anything."""

import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from uhpkit._plugins import trees
from uhpkit._plugins.converting import package, sources
from uhpkit._plugins.model import Conversion, PluginError
from uhpkit._plugins.search import open_root, translated_errors


def convert_all(
    path: str, out: Path, note: Callable[[str], None], *, gitignore: bool
) -> Iterator[Conversion]:
    """Convert the plugins at a path. One goes in `out` itself, and several in its folders."""
    root = sources.open_given(path)
    if root.path_of(out) is not None:
        raise PluginError(
            f"{out} is within the source, which is never changed; name another folder"
        )
    found = sources.find(root, note)
    targets: dict[Path, sources.Source] = {}
    for source in found.plugins:
        target = (
            out
            if found.is_single
            else out / (package.portable_name(source.name) or "plugin")
        )
        if target in targets:
            raise PluginError(
                f"{targets[target].root.label} and {source.root.label} would both go in "
                f"{target}; convert them one at a time"
            )
        if os.path.lexists(target) and not (
            target.is_dir() and not any(target.iterdir())
        ):
            raise PluginError(f"{target} exists already, and is never overwritten")
        targets[target] = source
    for target, source in targets.items():
        try:
            with translated_errors():
                files, notes = package.convert(source, gitignore=gitignore)
        except PluginError as error:
            if found.is_single:
                raise
            yield Conversion(source.root.label, None, [str(error)])
            continue
        _write(files, target)
        yield Conversion(source.root.label, open_root(target).validate(), notes)
    yield from found.missing


def _write(files: dict[str, bytes], target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        for path, content in files.items():
            file = Path(scratch, path)
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("xb") as opened:  # Two names may be one on this file system.
                opened.write(content)
            if isinstance(content, trees.ExecutableContent):
                file.chmod(0o755)
        # With its manifest last, a package that was cut short is no package.
        for name in sorted(os.listdir(scratch), key="plugin.json".__eq__):
            Path(scratch, name).rename(target / name)
