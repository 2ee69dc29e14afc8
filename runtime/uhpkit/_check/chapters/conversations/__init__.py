"""Checks of the optional ways in which 2026-10-19 lets a session start or go on."""
