"""Replicas and workers on one PostgreSQL database. All here needs the `postgres` extra."""
