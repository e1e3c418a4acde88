"""The user's repository, which is only ever read."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import threading
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_bakeoff.errors import GitError, InputError
from pytest_bakeoff.formats.records import digest
from pytest_bakeoff.formats.tasks import is_url
from pytest_bakeoff.formats.text import without_credentials
from pytest_bakeoff.workspace.cache import cached
from pytest_bakeoff.workspace.objects import SUBMODULE_MODE, Entry, ObjectStore

if TYPE_CHECKING:
    import git

# A git hook exports these, and they would send our commands to the hook's repository.
_REDIRECTING = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|PREFIX|.*OBJECT_DIRECTOR(Y|IES))"
)


class SourceRepository:
    """A repository given by path, bundle or URL.

    Only names (branches, tags) are looked up in the repository itself. Everything else goes
    through ``store``, which borrows its objects and ignores its configuration.
    """

    def __init__(self, location: str) -> None:
        self.location = location
        self._repo = _open(location)
        self._repo.git.update_environment(GIT_NO_LAZY_FETCH="1", GIT_OPTIONAL_LOCKS="0")
        self._fetch_lock = threading.Lock()
        self._fetched = False
        self.git_dir = Path(self._repo.common_dir).resolve()
        work_tree = self._repo.working_tree_dir
        self.work_tree = Path(work_tree).resolve() if work_tree else None
        shallow_file = self.git_dir / "shallow"
        # Commits whose parents a shallow clone lacks.
        self.shallow_commits = shallow_file.read_text().split() if shallow_file.exists() else []
        self.store = self._borrow_objects()

    @property
    def name(self) -> str:
        path = str(self.work_tree or self.location).rstrip("/").removesuffix("/.git")
        return re.sub(r"\.(git|bundle)$", "", re.split(r"[/:]", path)[-1])

    @cached_property
    def work_trees(self) -> list[Path]:
        """Every folder that this repository has checked out, linked worktrees included."""
        rows = self.git("worktree", "list", "--porcelain").splitlines()
        listed = [Path(row[9:]).resolve() for row in rows if row.startswith("worktree ")]
        found = {*listed, self.work_tree} - {self.git_dir}
        return sorted(path for path in found if path)

    @cached_property
    def history_locations(self) -> list[Path]:
        """Every local place from which its commits can be read."""
        rows = self.git("count-objects", "--verbose").splitlines()
        lenders = [Path(row[11:]) for row in rows if row.startswith("alternate: ")]
        addresses = [self.location, *self._remote_addresses]
        local = [Path(each.removeprefix("file://")) for each in addresses]
        clones = [path for path in local if path.is_absolute() and path.exists()]
        return [self.git_dir, *lenders, *(p for p in clones if p.resolve() not in self.work_trees)]

    @cached_property
    def upstreams(self) -> list[str]:
        """Where it is published, as ``host/path``."""
        urls = filter(is_url, [self.location, *self._remote_addresses])
        return sorted({re.sub(r"^\w+://|[^/]*@|(\.git)?/?$", "", url) for url in urls})

    @cached_property
    def _remote_addresses(self) -> list[str]:
        rows = [row.partition("\t")[2] for row in self.git("remote", "--verbose").splitlines()]
        return [address for row in rows if (address := row.rpartition(" (")[0])]

    def git(self, *args: str) -> str:
        """Run a command that reads refs. Give the commit ids that it yields to ``store``."""
        import git

        try:
            return str(self._repo.git.execute(["git", *args]))
        except git.GitCommandError as error:
            raise GitError(_stderr_of(error)) from None

    def resolve(self, revision: str) -> str:
        """The full id of a commit."""
        try:
            return self.git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except GitError:
            if self._fetch_once():
                return self.resolve(revision)
        remedy = (
            "The clone is shallow: run `git fetch --unshallow` in it."
            if self.shallow_commits
            else "Fetch it, or correct the id."
        )
        raise InputError(f"commit {revision!r} is not in {self.location}. {remedy}")

    def commit_date(self, commit: str) -> datetime:
        written = self.store.git("log", "-1", "--format=%cI", commit).decode().strip()
        return datetime.fromisoformat(written.replace("Z", "+00:00"))

    def nearest_tag(self, commit: str) -> str | None:
        """The latest version-like tag that the commit descends from."""
        try:
            return self.git("describe", "--tags", "--abbrev=0", "--match=*[0-9]*", commit)
        except GitError:
            return None

    def full_tree(self, commit: str) -> str:
        """The commit's tree, with the files of each submodule that is present put in its place."""
        tree = self.store.tree_of(commit)
        changes: dict[str, Entry | None] = {}
        for path, entry in self.store.files(tree).items():
            if entry.mode == SUBMODULE_MODE:
                try:
                    inner = self.store.files(self.full_tree(entry.object_id))
                except GitError:
                    continue
                changes[path] = None
                changes.update({f"{path}/{name}": item for name, item in inner.items()})
        return self.store.edit(tree, changes)

    def _borrow_objects(self) -> ObjectStore:
        lenders = [self.git_dir / "objects", *_submodule_objects(self.git_dir / "modules")]
        object_format = self.git("rev-parse", "--show-object-format")

        def build(folder: Path) -> None:
            ObjectStore.create(folder, borrowing=lenders, object_format=object_format)
            if self.shallow_commits:
                (folder / "shallow").write_text("\n".join(self.shallow_commits) + "\n")

        key = digest([os.fsencode(path) for path in lenders], object_format, self.shallow_commits)
        return ObjectStore(cached("views", key, build))

    def _fetch_once(self) -> bool:
        """Bring our clone of a URL up to date. False if there is nothing more to try."""
        with self._fetch_lock:
            if self._fetched or not is_url(self.location):
                return False
            self._fetched = True
            try:
                self.git("fetch", "--quiet", "--tags", "origin", "+refs/heads/*:refs/heads/*")
            except GitError:
                return False
            return True

    def refresh(self) -> None:
        """Fetch a repository that was given by URL. A local one is always current."""
        self._fetch_once()


def _open(location: str) -> git.Repo:
    if shutil.which("git") is None:
        raise InputError("git is not on PATH. Install it, then try again.")
    import git  # Fails without the program, so not at the top.

    for name in [name for name in os.environ if _REDIRECTING.fullmatch(name)]:
        del os.environ[name]
    shown = without_credentials(location)
    try:
        path = Path(location)
        if is_url(location) or _is_bundle(path):
            key = location if is_url(location) else hashlib.sha256(path.read_bytes()).hexdigest()
            path = cached(
                "clones", digest(key), lambda to: git.Repo.clone_from(location, to, bare=True)
            )
        repo = git.Repo(path, expand_vars=False)
        repo.git.rev_parse("--git-dir")
    except git.NoSuchPathError:
        raise InputError(f"the repository {shown} does not exist. Correct the path.") from None
    except git.InvalidGitRepositoryError:
        raise InputError(
            f"{shown} is not a git repository. Give the folder that holds .git, a bundle or a URL."
        ) from None
    except git.GitCommandError as error:
        raise InputError(f"git cannot read {shown}: {_stderr_of(error)}") from None
    return repo


def _is_bundle(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.readline(32).endswith(b"git bundle\n")


def _submodule_objects(modules: Path) -> list[Path]:
    if (modules / "HEAD").is_file():
        return [modules / "objects", *_submodule_objects(modules / "modules")]
    folders = sorted(modules.iterdir()) if modules.is_dir() else []
    return [found for folder in folders for found in _submodule_objects(folder)]


def _stderr_of(error: git.GitCommandError) -> str:
    return without_credentials(error.stderr.strip().removeprefix("stderr: ").strip("'\n"))
