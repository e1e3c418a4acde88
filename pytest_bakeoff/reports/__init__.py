"""Summaries and comparisons of results, as text, JSON, Markdown and HTML."""
