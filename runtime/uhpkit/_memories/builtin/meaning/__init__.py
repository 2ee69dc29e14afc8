"""Search by meaning, for a server that has an embedder.

A write stores no vector. The `backlog` has them made afterwards, and `stored` keeps them as
plain bytes. Each process compares a question with its own copies of them (`nearest`), so
the database needs no extension. Only `stored` and `opening` work without NumPy.
"""
