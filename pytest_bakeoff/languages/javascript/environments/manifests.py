"""Reads the package.json files of a tree. A malformed one reads as empty."""

from __future__ import annotations

import json
import posixpath
import re
from fnmatch import fnmatchcase
from typing import Any

from pytest_bakeoff.languages.building.config_values import value_at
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
    fields = (value_at(manifest, field, dict) for field in DEPENDENCY_FIELDS)
    return {name: wanted for field in fields for name, wanted in field.items()}


class Packages:
    """The packages of a tree, each named by its folder in the repository; "" is the top."""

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

    def enclosing(self, path: str) -> list[str]:
        """Return the packages that contain a path, the nearest first."""
        holding = [each for each in self.folders if path.startswith(posixpath.join(each, ""))]
        return holding[::-1]

    def workspace_of(self, folder: str) -> str:
        """Return the root of the package's workspace, or the package itself if it is in none."""
        outer = self.enclosing(posixpath.join(folder, ""))
        return next((root for root in outer if folder in self.members(root)), folder)

    def members(self, root: str) -> list[str]:
        """Return the packages of a workspace, except its root."""
        manifest = self.manifest(root)
        listed = re.search(
            r"^packages:(.*?)(?=^\w|\Z)", self.text(root, "pnpm-workspace.yaml"), re.M | re.S
        )
        patterns = [
            *value_at(manifest, "workspaces", list),
            *value_at(manifest, "workspaces.packages", list),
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
