"""The sandbox for builds, lookups and git, and what it is given of this machine."""
