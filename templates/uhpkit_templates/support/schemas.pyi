# Stands for the `schemas.py` that is generated beside the copies of these modules, so
# that the type checker holds the originals to the bundled protocol.
from uhpkit_api.typed_dicts import Discovery, ErrorEnvelope

__all__ = ["Discovery", "ErrorEnvelope"]
