"""Runs pytest in a project's environment, and reports each test on a signed line.

The project's interpreter may be Python 3.6 and its pytest as old, so this package uses only
what those have, and the standard library.
"""
