"""The package.json files of a tree. A broken one reads as an empty one."""

from __future__ import annotations

import json
import posixpath
import re
from fnmatch import fnmatchcase
from typing import Any

from pytest_bakeoff.languages.building.configuration import dig
from pytest_bakeoff.workspace.objects import ObjectStore

Manifest = dict[str, Any]

DEPENDENCY_FIELDS = ("dependencies", "devDependencies", "optionalDependencies")


def parse_manifest(text: str | bytes) -> Manifest:
    try:
        manifest = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def dependencies_of(manifest: Manifest) -> dict[str, Any]:
    fields = (dig(manifest, field, dict) for field in DEPENDENCY_FIELDS)
    return {name: wanted for field in fields for name, wanted in field.items()}


class Packages:
    """Each package goes by its folder, counted from the top of the repository; "" is the top."""

    def __init__(self, store: ObjectStore, tree: str) -> None:
        self._store = store
        self._tree = tree
        self._manifests: dict[str, Manifest] = {}
        self.paths = store.files(tree)
        self.folders = sorted(
            posixpath.dirname(path)
            for path in self.paths
            if posixpath.basename(path) == "package.json" and "node_modules/" not in path
        )

    def text(self, folder: str, name: str) -> str:
        return self._store.read_text(self._tree, posixpath.join(folder, name))

    def manifest(self, folder: str) -> Manifest:
        if folder not in self._manifests:
            self._manifests[folder] = parse_manifest(self.text(folder, "package.json"))
        return self._manifests[folder]

    def around(self, path: str) -> list[str]:
        """The packages that hold a path, the nearest first."""
        holding = [each for each in self.folders if path.startswith(posixpath.join(each, ""))]
        return holding[::-1]

    def workspace_of(self, folder: str) -> str:
        """Where the package's dependencies are installed from."""
        outer = self.around(posixpath.join(folder, ""))
        return next((root for root in outer if folder in self.members(root)), folder)

    def members(self, root: str) -> list[str]:
        """The other packages of a workspace."""
        manifest = self.manifest(root)
        listed = re.search(
            r"^packages:(.*?)(?=^\w|\Z)", self.text(root, "pnpm-workspace.yaml"), re.M | re.S
        )
        patterns = [
            *dig(manifest, "workspaces", list),
            *dig(manifest, "workspaces.packages", list),
            *re.findall(
                r"(?:^\s*-|[\[,])\s*[\"']?([^\"'\s,\]]+)", listed[1] if listed else "", re.M
            ),
        ]
        chosen: set[str] = set()
        for pattern in map(str, patterns):
            whole = posixpath.normpath(posixpath.join(root, pattern.lstrip("!")))
            found = {
                folder
                for folder in self.folders
                if fnmatchcase(folder, whole)
                and ("**" in whole or folder.count("/") == whole.count("/"))
            }
            chosen = chosen - found if pattern.startswith("!") else chosen | found
        return sorted(chosen - {root})
