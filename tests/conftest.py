"""The options and fixtures of every test."""

import signal

import pytest

from tests.support import surface

pytest_plugins = ["tests.support.servers"]


def pytest_addoption(parser):
    # With this, CI cannot pass for want of something that a test needs.
    parser.addoption("--no-skips", action="store_true", help="fail any test that skips")
    parser.addoption(
        "--record-surface",
        action="store_true",
        help="add new public names, flags, routes and settings to the released ones",
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "cluster: a first-tier test, run on PostgreSQL")
    config.option.markexpr = config.option.markexpr or "not cluster"
    # A shell's background job ignores SIGINT, and so would every process that it starts.
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def check_surface(pytestconfig):
    """Holds entries against the named record of what has been released."""
    may_add = pytestconfig.getoption("--record-surface")
    return lambda name, entries: surface.check_record(
        surface.RECORDS / f"{name}.txt", entries, may_add=may_add
    )


def _fail_if_skipped(report, config):
    is_skip = report.skipped and not hasattr(report, "wasxfail")
    if is_skip and config.getoption("--no-skips"):
        _file, _line, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"{reason} (--no-skips)"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return _fail_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _fail_if_skipped((yield), collector.config)
