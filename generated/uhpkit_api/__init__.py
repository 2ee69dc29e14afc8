# uhpkit generated this __init__.py. Do not edit it.
"""Unified Harness Protocol 2026-10-19."""
