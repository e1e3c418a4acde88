"""Runs pytest, and reads its results through a probe."""
