from tests.runtime.conftest import data_dir, start

__all__ = ["data_dir", "start"]
