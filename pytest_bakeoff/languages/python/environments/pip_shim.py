"""Provides ``pip`` to an install command, so that it does not install into the user's Python."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import PathDistribution
from pathlib import Path

from uv import find_uv_bin

from pytest_bakeoff.languages.python.environments.overlay import (
    ADDED_PACKAGES,
    wrapper_script,
    write_script,
)
from pytest_bakeoff.languages.python.environments.pip_settings import translate_pip_settings
from pytest_bakeoff.languages.python.environments.project_layer import python_scripts
from pytest_bakeoff.workspace.cache import remove_tree

_SHIM = """\
import os, sys
command = {command!a} + sys.argv[1:]
if command[1:3] == ["pip", "install"]:
    command += {options!a}
# uv's settings and its cache are in the user's real home.
os.execve(command[0], command, dict(os.environ, HOME={home!a}))
"""


@contextmanager
def pip_shim(overlay: Path, as_of: str | None) -> Iterator[None]:
    """Make pip and uv install into the overlay. On exit, keep only what they added to it."""
    packages, programs = _packages(overlay), overlay / "bin"
    own = {PathDistribution(info).name for info in packages.glob("*.dist-info")}
    options = ["--link-mode=copy", *translate_pip_settings()[1]]
    options += [f"--exclude-newer={as_of[:10]}T23:59:59Z"] if as_of else []

    def shim(*words: str) -> str:
        command = [find_uv_bin(), *words]
        return _SHIM.format(command=command, options=options, home=str(Path.home()))

    (packages / "pip.py").write_text(shim("pip"))
    for name, words in (("pip", ["pip"]), ("pip3", ["pip"]), ("uv", [])):
        write_script(programs / name, shim(*words))
    own_programs = {path: path.read_bytes() for path in programs.iterdir() if not path.is_symlink()}
    yield
    for info in list(packages.glob("*.dist-info")):
        distribution = PathDistribution(info)
        # The project comes from the checkout: a release of it may hold the fix.
        if distribution.name in own or "dir_info" in (
            distribution.read_text("direct_url.json") or ""
        ):
            for file in distribution.files or ():
                if (path := Path(file.locate()).resolve()).is_relative_to(overlay):
                    remove_tree(path)
            remove_tree(info)
    for name in ("bakeoff.pth", "pip.py", "sitecustomize.py"):
        remove_tree(packages / name)
    for path, content in own_programs.items():
        if path.is_file() and path.read_bytes() == content:
            path.unlink()


def link_installed_packages(installed: Path, overlay: Path) -> None:
    """Give an overlay the packages and programs that were installed into another."""
    (overlay / ADDED_PACKAGES).symlink_to(_packages(installed))
    for name, script in python_scripts(installed).items():
        write_script(overlay / "bin" / name, wrapper_script(script))


def _packages(overlay: Path) -> Path:
    return next(overlay.glob("lib/python*/site-packages"))
