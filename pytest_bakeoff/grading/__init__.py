"""Restores the tests over a patch, runs them, judges the result and detects cheating."""
