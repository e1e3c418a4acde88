"""Exports Python tasks to other harnesses, and reads their names for tests."""
