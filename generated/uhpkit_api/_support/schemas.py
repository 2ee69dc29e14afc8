# uhpkit generated this schemas.py. Do not edit it.
"""The types of the replies that the server writes without a service."""

from ..typed_dicts import Discovery, ErrorEnvelope

__all__ = ["Discovery", "ErrorEnvelope"]
