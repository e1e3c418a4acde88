"""The build context of the image that an agent works in. It holds nothing hidden."""

from __future__ import annotations

import os
import shutil
from importlib.metadata import PathDistribution
from pathlib import Path

from packaging.utils import canonicalize_name

from pytest_bakeoff.exchange.eligibility import LeftOut
from pytest_bakeoff.exchange.packing import archive, copy_script, write_program
from pytest_bakeoff.languages.python.environments.dependencies import name_of
from pytest_bakeoff.languages.python.environments.overlay import entry_point_script
from pytest_bakeoff.preparation.prepared_task import PreparedTask
from pytest_bakeoff.workspace.checkout import ignore_in_checkout, make_checkout
from pytest_bakeoff.workspace.scratch import scratch_folder

_DOCKERFILE = """\
FROM python:{interpreter}
COPY . /opt/bakeoff
RUN sh /opt/bakeoff/install.sh
ENV VIRTUAL_ENV=/opt/venv PATH=/opt/venv/bin:$PATH LANG=C.UTF-8 TZ=UTC
WORKDIR /testbed
"""


def write_context(prepared: PreparedTask, context: Path) -> None:
    """The project is not built again in the image: what its build made here is copied."""
    (context / "site-packages").mkdir(parents=True)
    with scratch_folder() as scratch:
        checkout = scratch / "repo"
        make_checkout(prepared.trees.store, prepared.trees.base, checkout)
        activation = prepared.environment.activate(checkout, scratch / "env")
        if activation.rebuild:
            raise LeftOut("its compiled extensions would have to be built again for each patch.")
        for path in activation.generated:
            if os.fsencode(scratch.parent) in (checkout / path).read_bytes():
                raise LeftOut(f"its build writes a path of this machine into {path}.")
        ignore_in_checkout(checkout, activation.generated)
        (checkout / ".git/index").unlink()  # It describes this machine's files.
        (context / "repo.tar").write_bytes(archive(checkout, os.listdir(checkout)))
        own = {
            _copy_metadata(info, context)
            for info in scratch.glob("env/lib/*/site-packages/*.dist-info")
        }
    # Python imports the first that it finds, which must not be the checkout's.
    (context / "site-packages/sitecustomize.py").touch()
    # A release of the project itself may hold the fix.
    pins = [pin for pin in prepared.spec.dependencies if name_of(pin) not in own]
    for name, lines in (("requirements.txt", pins), ("import-roots.txt", activation.import_roots)):
        (context / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
    (context / "Dockerfile").write_text(_DOCKERFILE.format(interpreter=prepared.spec.interpreter))
    copy_script("install.sh", context)


def _copy_metadata(info: Path, context: Path) -> str:
    """Copy a package's .dist-info and write its programs. Returns its name."""
    shutil.copytree(info, context / "site-packages" / info.name)
    for point in PathDistribution(info).entry_points:
        if point.group in ("console_scripts", "gui_scripts") and "/" not in point.name:
            source = f"#!/usr/bin/env python\n{entry_point_script(point.value)}"
            write_program(context / "programs" / point.name, source)
    return canonicalize_name(info.stem.partition("-")[0])
