"""One service for each tag of the protocol."""
