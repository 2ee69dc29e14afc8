"""A single server's tests, run again on a replica and a worker."""

from tests.http import test_files, test_openai_view
from tests.tasks import test_replayed_input, test_sessions, test_streams, test_tasks

MODULES = (test_tasks, test_streams, test_sessions, test_files)
for module in (*MODULES, test_replayed_input, test_openai_view):
    for name, value in vars(module).items():
        if name.startswith("test_") or hasattr(value, "_get_wrapped_function"):
            assert globals().setdefault(name, value) is value, f"{name} is used twice"
