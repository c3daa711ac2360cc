"""Which measure suits a model: rankings with intervals, checked thresholds, and one page that shows them."""

from uqbook.reporting.api import report
from uqbook.reporting.result import Report

__all__ = ["Report", "report"]
