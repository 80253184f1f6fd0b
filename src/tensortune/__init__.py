"""Find, fix and measure performance problems in deep-learning programs."""

from tensortune.api import check
from tensortune.core.results.check import Finding, Report

__all__ = ["Finding", "Report", "check"]
__version__ = "0.1.0"
