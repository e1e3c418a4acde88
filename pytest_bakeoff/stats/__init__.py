"""Statistics, as pure functions. docs/statistics.md has the method."""
