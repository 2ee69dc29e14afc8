"""Makes the repairs that diagnostics offer."""

from collections.abc import Callable, Iterable
from pathlib import Path

from uhpkit._plugins import trees
from uhpkit._plugins.model import Diagnostic, PluginError, Repair, Validation
from uhpkit._plugins.search import Root
from uhpkit._plugins.selection import Selection

_MAX_ROUNDS = 50


def repair_all(
    validate: Callable[[], Validation], change: Callable[[str, Iterable[Repair]], None]
) -> list[Diagnostic]:
    """Repair one file after another until nothing is left, as one repair may uncover the next."""
    made = []
    for _ in range(_MAX_ROUNDS):
        result = validate()
        repairable = [
            each for each in result.package.diagnostics if each in result.repairs
        ]
        if not repairable:
            break
        made += repairable
        for file in {each.file for each in repairable}:
            change(file, {result.repairs[e] for e in repairable if e.file == file})
    return made


def repaired(content: bytes, repairs: Iterable[Repair]) -> bytes:
    """Return a file's content with repairs made, and no other byte changed."""
    text = content.decode()
    for start, end, replacement in sorted(repairs, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text.encode()


def fix(root: Root, selection: Selection) -> list[str]:
    """Make the safe repairs on disk, and describe each."""
    import shutil  # Validation alone has no need of these.
    import tempfile

    tree = root.tree
    if not isinstance(tree, trees.FolderTree):
        raise PluginError(f"--fix changes only folders; unpack {root.label} first")
    changed: set[str | None] = set()

    def validate() -> Validation:
        changed.clear()
        return selection.apply(root.validate())

    def change(path: str, repairs: Iterable[Repair]) -> None:
        real = tree.resolve(trees.join(root.base, path))
        if real is None or real in changed:  # Links can give one file two paths.
            return
        changed.add(real)
        file = Path(tree.root, real)
        with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            draft = Path(scratch, file.name)
            draft.write_bytes(repaired(file.read_bytes(), repairs))
            shutil.copymode(file, draft)
            draft.replace(file)

    made = repair_all(validate, change)
    return [f"{root.label}/{each.file}:{each.line}: {each.rule}" for each in made]
