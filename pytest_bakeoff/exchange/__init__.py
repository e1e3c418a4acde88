"""Exports tasks to other harnesses, and imports tasks from them."""
