"""Statistics, as pure functions. docs/results.md has the method."""
