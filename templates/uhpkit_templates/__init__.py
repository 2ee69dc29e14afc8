"""Templates and support modules that generated packages are made from."""
