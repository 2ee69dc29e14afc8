"""Turns a plugin in a vendor's format into an Agent Plugins package.

`sources` finds the plugins, `package` converts one in memory, and `writing` puts it on disk.
"""
