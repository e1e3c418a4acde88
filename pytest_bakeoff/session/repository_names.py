"""Give each repository of a run a short name, which is the same on every machine."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pytest_bakeoff.errors import BakeoffError
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.tasks import is_url
from pytest_bakeoff.formats.text import printable
from pytest_bakeoff.preparation.harness import Harness

_SUFFIX_LENGTH = 7


def name_repositories(locations: Iterable[str], harness: Harness) -> dict[str, str]:
    """Return a name for each path or URL. Clones of one ``origin`` share theirs.

    Namesakes are told apart by their owner or, if they are not published, by their first commit.
    """
    chains = {location: _clone_chain(location, harness) for location in locations}
    origins = {location: chain[-1] for location, chain in chains.items()}
    # A published repository is named by its address, and any other by its folder in this run.
    named_by = {
        chain[-1]: chain[-1] if is_url(chain[-1]) else chain[0]
        for chain in sorted(chains.values(), key=lambda each: (len(each), each), reverse=True)
    }
    namesakes: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for location, origin in origins.items():
        namesakes[_parts(named_by[origin])[-1]][location] = origin
    names: dict[str, str] = {}
    for name, group in namesakes.items():
        longer = _longer_names(name, group, harness) if len(set(group.values())) > 1 else {}
        is_shared = len(set(longer.values())) > 1
        names |= longer if is_shared else dict.fromkeys(group, name)
    return {location: printable(name) for location, name in names.items()}


def _longer_names(name: str, origins: dict[str, str], harness: Harness) -> dict[str, str]:
    addresses = {each: _address(origin) for each, origin in origins.items() if is_url(origin)}
    owned = {address: "-".join(address.split("/")[1:][-2:]) for address in addresses.values()}
    uses = Counter(owned.values())

    def longer(location: str) -> str:
        if not (address := addresses.get(location)):
            return f"{name}-{_first_commit(location, harness)[:_SUFFIX_LENGTH]}"
        is_enough = uses[owned[address]] == 1
        return owned[address] if is_enough else f"{name}-{digest(address)[:_SUFFIX_LENGTH]}"

    return {location: longer(location) for location in origins}


def _clone_chain(location: str, harness: Harness) -> list[str]:
    """Return the repository's folder or URL, then that of its origin, and so on."""
    chain: list[str] = []
    seen = set()
    origin: str | None = location.removeprefix("file://")
    while origin and origin not in seen:
        seen.add(origin)
        chain.append(origin)
        origin = None
        if os.path.isdir(chain[-1]):
            with suppress(BakeoffError):  # It is not a repository.
                source = harness.source(chain[-1])
                remote = source.git("config", "--get", "--default=", "remote.origin.url")
                if source.git_dir.name == ".git":  # The main work tree, if this is a linked one.
                    chain[-1] = str(source.git_dir.parent)
                origin = remote and _remote_location(remote, chain[-1])
    return chain


def _remote_location(remote: str, folder: str) -> str:
    """Return a remote as a URL or an absolute path. To git, ``host:path`` is an address."""
    remote = remote.removeprefix("file://")
    if is_url(remote):
        return remote
    return f"git@{remote}" if re.match(r"[\w.-]+:", remote) else str(Path(folder, remote).resolve())


def _address(url: str) -> str:
    """Return ``host/path``, which is the same for each protocol and user."""
    return "/".join(_parts(url)).lower()


def _parts(origin: str) -> list[str]:
    if is_url(origin):
        origin = re.sub(r"^\w[\w+.-]*://([^/]*@)?|^[^/]*@|[?#].*", "", origin)
        origin = re.sub(r"^([^/:]*):(\d+/)?", r"\1/", origin)
    path = re.sub(r"(/?\.git|\.bundle)$", "", origin.rstrip("/"))
    return [part for part in path.split("/") if part] or ["repository"]


def _first_commit(location: str, harness: Harness) -> str:
    with suppress(BakeoffError, OSError):
        roots = harness.source(location).git(
            "rev-list", "--max-parents=0", "--branches", "--remotes"
        )
        return roots.rpartition("\n")[2]
    return digest(location)
