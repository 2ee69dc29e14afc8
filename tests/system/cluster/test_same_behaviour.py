"""A single server's tests, run again on a replica and a worker."""

from tests.runtime import test_files, test_sessions, test_streams, test_tasks

for module in (test_tasks, test_streams, test_sessions, test_files):
    for name, value in vars(module).items():
        if name.startswith("test_") or hasattr(value, "_get_wrapped_function"):
            assert globals().setdefault(name, value) is value, f"{name} is used twice"
