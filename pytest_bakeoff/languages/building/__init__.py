"""Helpers that every language's environment builder can use."""
