"""Writes what the agent is told, from issues, changelogs and commit messages."""
