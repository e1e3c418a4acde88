"""Git plumbing in a git directory of our own, which no user's or agent's settings reach."""

from __future__ import annotations

import os
import subprocess
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pytest_bakeoff.errors import GitError, PatchError
from pytest_bakeoff.workspace.patches import split_patch, terminated

SUBMODULE_MODE = "160000"

# Files on disk are their blobs, byte for byte, whatever the project's .gitattributes say.
_VERBATIM = "* -text -eol -filter -ident -working-tree-encoding !diff\n"
_SEALED_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (
        ("NAME", "bakeoff"),
        ("EMAIL", "bakeoff@localhost"),
        ("DATE", "2000-01-01T00:00:00Z"),
    )
}


class Entry(NamedTuple):
    mode: str
    object_id: str


class ObjectStore:
    """Reads, compares and builds trees. Wherever a tree is asked for, a commit will do."""

    def __init__(self, git_dir: Path) -> None:
        self.git_dir = git_dir
        self._listings: dict[str, dict[str, Entry]] = {}

    @classmethod
    def create(
        cls, git_dir: Path, *, borrowing: Iterable[Path] = (), object_format: str = "sha1"
    ) -> ObjectStore:
        """An empty repository that can also read the ``borrowing`` object folders."""
        for folder in ("objects/info", "objects/pack", "refs/heads", "info"):
            (git_dir / folder).mkdir(parents=True)
        config = "[core]\n\trepositoryformatversion = 0\n"
        if object_format != "sha1":
            config = config.replace("0", "1") + f"[extensions]\n\tobjectformat = {object_format}\n"
        (git_dir / "config").write_text(config)
        (git_dir / "HEAD").write_text("ref: refs/heads/main\n")
        (git_dir / "info/attributes").write_text(_VERBATIM)
        if lenders := b"".join(os.fsencode(folder) + b"\n" for folder in borrowing):
            (git_dir / "objects/info/alternates").write_bytes(lenders)
        return cls(git_dir)

    @property
    def object_format(self) -> str:
        return "sha256" if "sha256" in (self.git_dir / "config").read_text() else "sha1"

    def fork(self, git_dir: Path) -> ObjectStore:
        """A store that reads this one's objects and keeps new ones to itself."""
        return self.create(
            git_dir, borrowing=[self.git_dir / "objects"], object_format=self.object_format
        )

    def git(
        self,
        *args: str,
        stdin: bytes = b"",
        index: Path | None = None,
        work_tree: Path | None = None,
    ) -> bytes:
        with self.start(*args, index=index, work_tree=work_tree) as process:
            output, errors = process.communicate(stdin)
        if process.returncode:
            raise GitError(errors.decode(errors="replace").strip() or f"git {args[0]} failed")
        return output

    def start(
        self, *args: str, index: Path | None = None, work_tree: Path | None = None
    ) -> subprocess.Popen[bytes]:
        """A running git command, for output too long to hold."""
        variables = {
            "PATH": os.environ.get("PATH", os.defpath),
            "GIT_DIR": str(self.git_dir),
            "GIT_WORK_TREE": str(work_tree or self.git_dir),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_LITERAL_PATHSPECS": "1",
            "LC_ALL": "C",
            **_SEALED_IDENTITY,
        }
        if index:
            variables["GIT_INDEX_FILE"] = str(index)
        return subprocess.Popen(
            ["git", *args],
            cwd=work_tree or self.git_dir,
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def tree_of(self, commit: str) -> str:
        return self.git("rev-parse", "--verify", f"{commit}^{{tree}}").decode().strip()

    def files(self, tree: str) -> Mapping[str, Entry]:
        """Every path of a tree, which must be given by its id."""
        listing = self._listings.get(tree)
        if listing is None:
            listing = {}
            for row in self.git("ls-tree", "-r", "-z", tree).split(b"\0")[:-1]:
                details, _, path = row.partition(b"\t")
                mode, _, object_id = details.decode().split()
                listing[os.fsdecode(path)] = Entry(mode, object_id)
            recent = list(self._listings.items())[-7:]
            self._listings = dict([*recent, (tree, listing)])
        return listing

    def read(self, tree: str, path: str) -> bytes | None:
        entry = self.files(tree).get(path)
        if entry is None or entry.mode == SUBMODULE_MODE:
            return None
        return self.git("cat-file", "blob", entry.object_id)

    def read_text(self, tree: str, path: str) -> str:
        """The file as text, for inspection; empty if there is no such file."""
        return (self.read(tree, path) or b"").decode("utf-8-sig", errors="replace")

    def changed_paths(self, old: str, new: str) -> list[str]:
        names = self.git("diff-tree", "-r", "-z", "--name-only", "--ignore-submodules", old, new)
        return [os.fsdecode(name) for name in names.split(b"\0")[:-1]]

    def diff(self, old: str, new: str, paths: Collection[str] | None = None) -> str:
        """A patch that rebuilds every byte, and is itself valid UTF-8."""
        if paths is not None and not paths:
            return ""
        command = ["diff-tree", "-p", "--binary", "--ignore-submodules", old, new]
        sections = split_patch(self.git(*command))
        wanted = None if paths is None else set(paths)
        kept = [(path, text) for path, text in sections if wanted is None or path in wanted]
        try:
            return b"".join(text for _, text in kept).decode()
        except UnicodeDecodeError:
            # JSON holds only Unicode, so files in other encodings go in git's binary form.
            as_binary = split_patch(self.git("-c", "diff.default.binary=true", *command))
            return "".join(
                (text if _is_utf8(text) else binary).decode()
                for (path, text), (_, binary) in zip(sections, as_binary, strict=True)
                if wanted is None or path in wanted
            )

    def apply(self, tree: str, patch: str | None) -> str:
        """The id of ``tree`` with the patch applied. Nothing touches a working tree."""
        if not patch or patch.isspace():
            return tree
        content = terminated(patch).encode()
        with self._index_of(tree) as index:
            try:
                self.git("apply", "--cached", "--whitespace=nowarn", stdin=content, index=index)
            except GitError as error:
                raise PatchError(str(error)) from None
            return self.write_tree(index)

    def edit(self, tree: str, changes: Mapping[str, Entry | None]) -> str:
        """The id of ``tree`` with these paths set, or for None removed."""
        if not changes:
            return tree
        absent = Entry("0", "0" * len(tree))
        rows = [
            f"{' '.join(entry or absent)}\t".encode() + os.fsencode(path) + b"\0"
            for path, entry in sorted(changes.items(), key=lambda change: change[1] is not None)
        ]
        with self._index_of(tree) as index:
            self.git("update-index", "-z", "--index-info", stdin=b"".join(rows), index=index)
            return self.write_tree(index)

    def export(self, tree: str, folder: Path, index: Path | None = None) -> None:
        """Write the tree's files into a new folder, and what they look like into ``index``."""
        folder.mkdir(parents=True, exist_ok=True)
        with self._new_index() as temporary:
            self.git("read-tree", "-u", "--reset", tree, index=index or temporary, work_tree=folder)

    def write_blob(self, content: bytes) -> str:
        return self.git("hash-object", "-w", "--stdin", stdin=content).decode().strip()

    def write_tree(self, index: Path) -> str:
        return self.git("write-tree", index=index).decode().strip()

    @contextmanager
    def _index_of(self, tree: str) -> Iterator[Path]:
        with self._new_index() as index:
            self.git("read-tree", tree, index=index)
            yield index

    @contextmanager
    def _new_index(self) -> Iterator[Path]:
        index = self.git_dir / f"index-{uuid.uuid4().hex}"
        try:
            yield index
        finally:
            index.unlink(missing_ok=True)


def _is_utf8(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return True
