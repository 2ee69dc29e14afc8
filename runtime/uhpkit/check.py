"""Tests a UHP server's behaviour from outside. A clean report is not conformance."""

from uhpkit._check.report import Report, Result
from uhpkit._check.runner import run

__all__ = ["Report", "Result", "run"]
