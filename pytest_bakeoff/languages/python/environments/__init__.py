"""Python projects, installed with uv as they stood at a commit."""
