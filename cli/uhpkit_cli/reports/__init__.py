"""How results are shown, for people and for other programs."""
