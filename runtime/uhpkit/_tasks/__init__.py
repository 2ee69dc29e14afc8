"""The life of a task, from its request to its stored response.

`request` resolves a request into a `PendingTask`. A `Dispatcher` admits it to the store,
and has a `TaskRunner` run it, here or on a worker. `execution` launches the harness and
commits what `response` builds from its updates. Sub-protocols join in through `hooks`.
"""
