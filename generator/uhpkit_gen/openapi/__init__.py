"""The first stage: loads a document, applies overlays to it and validates it."""
