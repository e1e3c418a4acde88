"""Writes the overlay: a small virtual environment that joins installed packages to a checkout."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pytest_bakeoff.languages.python.files import python_layout

# In an overlay, a link to the packages that an install command added. They go before the layers.
ADDED_PACKAGES = "added-packages"
# The layers' own .pth files run before the checkout is importable, so none of its code can.
# Python reads a venv's .pth files twice.
_PTH_CODE = """\
import os, site, sys
if {layers!a}[-1] not in sys.path:
    end = len(sys.path)
    for layer in filter(os.path.exists, {layers!a}):
        site.addsitedir(layer)
    sys.path[end:end] = {roots!a}
"""
# Both a shell script and a Python program: a plain #! line allows no spaces and no long paths.
_SCRIPT_HEADER = "#!/bin/sh\n'''exec' {python} \"$0\" \"$@\"\n' '''\n"


def write_overlay(
    folder: Path,
    *,
    executable: Path,
    version: str,
    roots: Iterable[Path],
    layers: Iterable[Path],
    scripts: Mapping[str, str],
) -> Path:
    """Make a venv that imports from ``roots``, then from ``layers``; return its bin folder.

    ``version`` is like "3.11", and ``scripts`` holds Python source by program name.
    """
    programs, packages = folder / "bin", site_packages(folder, version)
    programs.mkdir(parents=True)
    packages.mkdir(parents=True, exist_ok=True)
    (folder / "pyvenv.cfg").write_text(
        f"home = {executable.parent}\ninclude-system-site-packages = false\nversion = {version}\n",
        encoding="utf-8",
    )
    layers = [folder / ADDED_PACKAGES, *layers]
    pth_code = _PTH_CODE.format(layers=list(map(str, layers)), roots=list(map(str, roots)))
    (packages / "bakeoff.pth").write_text(f"import sys; exec({pth_code!a}, {{}})\n")
    # Python imports the first that it finds, which must not be the checkout's.
    (packages / "sitecustomize.py").touch()
    interpreter_names = ("python", "python3", f"python{version}")
    for name in interpreter_names:
        (programs / name).symlink_to(executable)
    for name in scripts.keys() - interpreter_names:
        write_script(programs / name, scripts[name])
    return programs


def write_script(path: Path, source: str) -> None:
    """Write a Python program that runs on the interpreter in the same folder."""
    header = _SCRIPT_HEADER.format(python=shlex.quote(str(path.with_name("python"))))
    path.write_text(header + source, encoding="utf-8")
    path.chmod(0o755)


def wrapper_script(script: Path) -> str:
    """Return the source of a program that runs another Python script."""
    return (
        "import runpy\n"
        f"if __name__ == '__main__':\n    runpy.run_path({str(script)!a}, run_name='__main__')\n"
    )


def site_packages(prefix: Path, version: str) -> Path:
    return prefix / "lib" / f"python{version}" / "site-packages"


def entry_point_script(target: str) -> str:
    """Return the source of the program for an entry point such as ``package.cli:main``."""
    module, _, function = (part.strip() for part in target.partition("[")[0].partition(":"))
    return (
        f"import sys\nfrom {module} import {function.partition('.')[0]}\n"
        f"if __name__ == '__main__':\n    sys.exit({function}())\n"
    )


def conventional_roots(paths: Sequence[str]) -> list[str]:
    """Guess the folders that a project is imported from, by its layout alone."""
    layout = python_layout(paths)
    in_src = any(
        path.startswith("src/") and path.endswith(".py") and layout.is_source(path)
        for path in paths
    )
    return ["src", ""] if in_src and "src/__init__.py" not in paths else [""]
