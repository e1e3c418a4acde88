"""Python: projects installed with uv and tested with pytest."""
