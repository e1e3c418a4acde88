"""Keeps plugins that were written for release 0.1.0 working. New code must not use it.

``modules`` serves their import paths, ``fields`` the old names of fields, and ``runners`` the old
interface of test runners.
"""
