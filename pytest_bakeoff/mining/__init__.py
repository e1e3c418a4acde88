"""Turns a git history into validated tasks."""
