# uhpkit generated this __init__.py. Do not edit it.
"""What every generated package needs, whatever its document says."""
