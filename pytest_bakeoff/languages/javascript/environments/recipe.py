"""All that decides what gets installed, and nothing else, so that commits can share an install."""

from __future__ import annotations

import json
import posixpath
import re
from dataclasses import dataclass, replace

from pytest_bakeoff.languages.building.configuration import dig
from pytest_bakeoff.languages.environment import Project
from pytest_bakeoff.languages.javascript.environments.manifests import (
    DEPENDENCY_FIELDS,
    Manifest,
    Packages,
    dependencies_of,
    parse_manifest,
)

_LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "npm-shrinkwrap.json": "npm",
    "package-lock.json": "npm",
}
_DECIDING_FIELDS = (
    *DEPENDENCY_FIELDS,
    *("name", "peerDependencies", "peerDependenciesMeta", "dependenciesMeta"),
    *("overrides", "resolutions", "pnpm", "workspaces", "allowScripts"),
)
_SETTINGS = re.compile(
    r"\.npmrc|\.yarnrc\.yml|pnpm-workspace\.yaml|(\.yarn/(plugins|patches)|patches)/.*"
)
# These would overrule the date, or refuse the node or the package manager that there is.
_UNWANTED_SETTING = re.compile(
    r"^\s*(min(imum)?-?release-?age|before|engine-?strict|use-?node-?version)\s*[=:].*$",
    re.I | re.M,
)
_LOCAL = re.compile(r"(?:file:|link:|portal:|(?=\.))(.*)")
_PACKAGE_NAME = re.compile(r"(@\w[\w.-]*/)?\w[\w.-]*")


@dataclass(frozen=True)
class Recipe:
    # The top of the workspace in the repository. The other paths count from there.
    root: str
    members: list[str]
    # Packages that must come from the checkout, and their folders.
    own: dict[str, str]
    manager: str
    # As in "packageManager": "pnpm@9.1.0".
    declared_manager: str
    files: dict[str, str]
    lock: dict[str, str]
    runs_scripts: bool = True

    @property
    def for_development(self) -> set[str]:
        """The packages that it asks for as devDependencies."""
        return {name for each in self._manifests.values() for name in each["devDependencies"]}

    def without(self, package: str) -> Recipe:
        manifests = self._manifests
        for manifest in manifests.values():
            manifest["devDependencies"].pop(package, None)
        texts = {path: json.dumps(each, sort_keys=True) for path, each in manifests.items()}
        return replace(self, files=self.files | texts)

    @property
    def _manifests(self) -> dict[str, Manifest]:
        paths = (posixpath.join(member, "package.json") for member in ["", *self.members])
        parsed = {path: parse_manifest(self.files[path]) for path in paths}
        return {path: {"devDependencies": {}} | each for path, each in parsed.items()}


def read_recipe(project: Project, folder: str) -> Recipe:
    base, fixed = (
        Packages(project.store, tree) for tree in (project.base_tree, project.fixed_tree)
    )
    root = fixed.workspace_of(folder)
    members = [_below(root, member) for member in fixed.members(root)]
    own: dict[str, str] = {}
    files = {}
    for member in ["", *members]:
        place = posixpath.join(root, member).rstrip("/")
        manifest = _together(base.manifest(place), fixed.manifest(place))
        if member:  # Other members ask for it by version.
            manifest["version"] = fixed.manifest(place).get("version", "0.0.0")
        own[str(manifest.get("name", ""))] = member
        own |= _take_local(manifest, member)
        files[posixpath.join(member, "package.json")] = json.dumps(
            manifest | {"private": True}, sort_keys=True
        )
    for name in (_below(root, path) for path in fixed.paths if path.startswith(root)):
        if _SETTINGS.fullmatch(name):
            text = fixed.text(root, name)
            files[name] = text if "/" in name else _UNWANTED_SETTING.sub("", text)
    declared = str(fixed.manifest(root).get("packageManager", "")).partition("+")[0]
    present = [name for name in _LOCK_FILES if posixpath.join(root, name) in fixed.paths]
    present.sort(key=lambda name: not declared.startswith(_LOCK_FILES[name]))
    lock = {name: _without_project(name, fixed.text(root, name)) for name in present[:1]}
    unlocked = "pnpm" if "pnpm-workspace.yaml" in files and members else "npm"
    return Recipe(
        root=root,
        members=members,
        own={name: place for name, place in own.items() if _PACKAGE_NAME.fullmatch(name)},
        manager=_LOCK_FILES[present[0]] if present else unlocked,
        declared_manager=declared,
        files=files,
        lock=lock,
    )


def _together(base: Manifest, fixed: Manifest) -> Manifest:
    """Where the two disagree on a package, the fix decides."""
    manifest = _deciding(fixed)
    kept = dependencies_of(fixed)
    dropped = {name: wanted for name, wanted in dependencies_of(base).items() if name not in kept}
    if dropped:
        manifest["devDependencies"] = dig(fixed, "devDependencies", dict) | dropped
    return manifest


def _take_local(manifest: Manifest, member: str) -> dict[str, str]:
    """Remove the dependencies on folders, and return where each leads."""
    local = {
        name: posixpath.normpath(posixpath.join(member, found[1]))
        for name, wanted in dependencies_of(manifest).items()
        if (found := _LOCAL.fullmatch(str(wanted)))
    }
    for field in manifest.keys() & DEPENDENCY_FIELDS:
        listed = dig(manifest, field, dict)
        manifest[field] = {name: listed[name] for name in listed if name not in local}
    return local


def _without_project(name: str, text: str) -> str:
    """npm's lock file repeats the project's version, which changes with every release."""
    if not name.endswith(".json"):
        return text
    lock = parse_manifest(text)
    lock.pop("version", None)
    if isinstance(top := dig(lock, "packages", dict).get(""), dict):
        lock["packages"][""] = _deciding(top)
    return json.dumps(lock)


def _deciding(manifest: Manifest) -> Manifest:
    return {field: manifest[field] for field in _DECIDING_FIELDS if field in manifest}


def _below(root: str, path: str) -> str:
    return path.removeprefix(posixpath.join(root, ""))
