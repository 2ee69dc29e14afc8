"""The client. Its policy has no I/O; `blocking` and `asynchronous` carry it out."""
