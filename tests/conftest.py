"""Adds --no-skips, so that CI cannot pass for want of something that a test needs."""

import pytest

from tests.support.servers import data_dir, start, token, wire

__all__ = ["data_dir", "start", "token", "wire"]


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail any test that skips")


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
