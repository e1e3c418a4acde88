"""Keeps the time to collect many named files in proportion to their number."""

import sys
from typing import Any, Dict


class CollectedDirectories:
    """A plugin that collects each directory once.

    From release 8, pytest collects a directory again for each of its files that is named.
    """

    def __init__(self) -> None:
        self._reports: Dict[Any, Any] = {}

    def remember(self, collector: Any, report: Any) -> None:
        if report.passed and isinstance(collector, getattr(sys.modules["pytest"], "Directory", ())):
            self._reports[collector] = report

    def pytest_make_collect_report(self, collector: Any) -> Any:
        return self._reports.get(collector)
