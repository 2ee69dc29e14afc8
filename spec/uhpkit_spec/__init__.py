"""Wire facts for each bundled version, and the overlays that complete them."""
