"""Search by words.

`analysis` turns text into stems, the same way for both databases. `postings` keeps them in
the database's full-text index, each behind a prefix that is its memory's own, so a search
reads nothing of any other memory. `ranking` scores by BM25, with the statistics of the
searched memories alone. `segments` merges SQLite's index, which is how words leave it.
"""
