"""Keeping every attempt at a trial, and reading them back."""
