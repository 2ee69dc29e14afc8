"""What an author has asked validation to leave out, by flags or in a settings file."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from uhpkit._plugins.model import PluginError, Validation
from uhpkit._plugins.reading import did_you_mean
from uhpkit._plugins.rules import RULES

SETTINGS_FILE = "uhpkit-plugins.toml"
_KEYS = ("exclude", "ignore", "ignore_for")

_Matcher = Callable[[Path, bool], bool]


class _Ignore(NamedTuple):
    rule: str
    applies_to: _Matcher | None = None


class Selection:
    """The paths that are not checked, and the rules that are not reported."""

    def __init__(self) -> None:
        self._excluded: list[_Matcher] = []
        self._ignores: list[_Ignore] = []

    @property
    def has_exclusions(self) -> bool:
        return bool(self._excluded)

    def exclude(self, globs: Sequence[str], *roots: Path) -> None:
        """Leave out what matches, as in a `.gitignore` in any of these folders."""
        self._excluded += [_matcher(globs, root) for root in roots if globs]

    def ignore(self, rules: Iterable[str], applies_to: _Matcher | None = None) -> None:
        """Leave out some rules, everywhere or only where a matcher says."""
        for rule in rules:
            if rule not in RULES:
                hint = did_you_mean(rule, RULES) or "'uhpkit plugin rules' lists them."
                raise PluginError(f"there is no rule {rule!r}. {hint}")
            self._ignores.append(_Ignore(rule, applies_to))

    def read(self, file: Path) -> None:
        """Add what a settings file says. Its globs are relative to its folder."""
        import tomllib  # Slow to import, and most runs have no such file.

        try:
            settings = tomllib.loads(file.read_text(encoding="utf-8-sig"))
            for key in settings.keys() - _KEYS:
                raise ValueError(f"there is no setting {key!r}; use {', '.join(_KEYS)}")
            self.exclude(_texts(settings, "exclude"), file.parent)
            self.ignore(_texts(settings, "ignore"))
            by_path = settings.get("ignore_for", {})
            if not isinstance(by_path, dict):
                raise ValueError("'ignore_for' must be a table")  # noqa: TRY004
            for glob in by_path:
                self.ignore(_texts(by_path, glob), _matcher([glob], file.parent))
        except UnicodeDecodeError:
            raise PluginError(f"{file} is not UTF-8") from None
        except (ValueError, PluginError) as error:
            raise PluginError(f"{file}: {error}") from None

    def excludes(self, path: str, *, is_folder: bool) -> bool:
        """Whether a path, as reports show it, is left out."""
        return any(matches(Path(path), is_folder) for matches in self._excluded)

    def apply(self, result: Validation) -> Validation:
        """Return a result without the diagnostics that are left out. What loads stays."""
        package = result.package
        kept = [
            each
            for each in package.diagnostics
            if self._keeps(each.rule, Path(package.path, each.file))
        ]
        ignored = len(package.diagnostics) - len(kept)
        return result._replace(
            package=replace(package, diagnostics=kept), ignored=ignored
        )

    def _keeps(self, rule: str, file: Path) -> bool:
        for ignored, applies_to in self._ignores:
            if rule == ignored and (not applies_to or applies_to(file, False)):
                return False
        return not self.excludes(str(file), is_folder=False)


def find_settings(path: str) -> Path | None:
    """Return the nearest settings file at or above a path, within its repository."""
    start = Path(os.path.abspath(path))
    for folder in (start, *start.parents):
        if os.path.isfile(folder / SETTINGS_FILE):
            return folder / SETTINGS_FILE
        if os.path.exists(folder / ".git"):
            break
    return None


def _texts(table: dict[str, Any], key: str) -> list[str]:
    value = table.get(key, [])
    if not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
        raise ValueError(f"{key!r} must be a list of text")
    return value


def _matcher(globs: Sequence[str], root: Path) -> _Matcher:
    from pathspec import GitIgnoreSpec  # Slow to import, and seldom needed.

    # A shell completes a folder's name with `./` before it.
    lines = [f"/{each[2:]}" if each.startswith("./") else each for each in globs]
    try:
        spec = GitIgnoreSpec.from_lines(lines)
    except ValueError as error:
        raise PluginError(str(error)) from None
    base = Path(os.path.abspath(root))

    def matches(path: Path, is_folder: bool) -> bool:
        full = Path(os.path.abspath(path))
        if full == base or not full.is_relative_to(base):
            return False
        return spec.match_file(full.relative_to(base).as_posix() + "/" * is_folder)

    return matches
