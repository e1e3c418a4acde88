"""Programs that some tests need."""

import os
import shutil

import pytest


def skip_unless(available, reason):
    """CI installs everything, so there a missing program is a failure."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_program(name):
    path = shutil.which(name)
    skip_unless(path, f"{name} is not installed")
    return path
