# uhpkit generated this _checks.py. Do not edit it.
"""The constraints that type hints cannot state."""
