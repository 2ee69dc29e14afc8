"""The store on PostgreSQL. All here needs the `postgres` extra."""
