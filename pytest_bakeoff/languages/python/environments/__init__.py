"""Installs Python projects with uv, as they were at a commit."""
