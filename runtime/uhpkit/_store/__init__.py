"""All SQL. Each function is one atomic step, to be run by a `Database`."""
