"""The old home of these names, until their last importer has moved."""

from lexeval.report.api import ReportOptions, write_report

__all__ = ["ReportOptions", "write_report"]
