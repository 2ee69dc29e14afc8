# uhpkit generated this __init__.py. Do not edit it.
"""The replies that OpenAI's clients expect."""
