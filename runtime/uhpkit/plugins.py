"""Reads Agent Plugins packages: whether they conform, and what a client would load."""

from uhpkit._plugins.model import Diagnostic, Package, PluginError, Skill
from uhpkit._plugins.search import find, load

__all__ = ["Diagnostic", "Package", "PluginError", "Skill", "find", "load"]
