"""Turning an entry of agents.json into a command, and its output into usage."""
