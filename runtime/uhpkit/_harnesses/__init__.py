"""Each principal's configured harnesses: checking, keeping and showing them."""
