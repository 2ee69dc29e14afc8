# uhpkit generated this __init__.py. Do not edit it.
"""The replies of uhpkit's own routes."""
