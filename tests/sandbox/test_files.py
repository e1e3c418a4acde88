import os
import subprocess
from pathlib import Path

import pytest

from pytest_bakeoff.sandbox import filesystem_view
from pytest_bakeoff.sandbox.system import private_entries
from tests.programs import require_program
from tests.sandbox.jobs import planted, reading, writing

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root could do this at all")


def test_only_granted_paths_are_read_or_changed(box, unconfined, tmp_path):
    shared, outside = planted(tmp_path / "shared/file"), planted(tmp_path / "outside/file")
    (box.folder / "link").symlink_to(outside)
    allowed = [*reading(shared, "/etc/passwd"), *writing("new")]
    forbidden = [
        *reading(outside, "link"),
        *writing(shared, outside, shared.with_name("new")),
        f"os.link({str(shared)!r}, 'hard')",
        f"os.truncate({str(shared)!r}, 1)",
        f"os.remove({str(shared)!r})",
    ]
    assert box.possible(allowed + forbidden, readable=[shared.parent]) == allowed
    assert unconfined.possible(forbidden) == forbidden


def test_the_most_specific_path_wins_at_any_depth(box, tmp_path):
    folders = [tmp_path / name for name in ("a", "a/x/b", "a/x/b/c", "a/x/b/c/d", "a/x/b/c/d/e")]
    files = [planted(folder / "file") for folder in folders]
    beside, secret = planted(tmp_path / "a/x/beside"), planted(tmp_path / "a/secret")
    possible = box.possible(
        [*reading(*files, beside, secret), *writing(*files, folders[1] / "new")],
        readable=[folders[0], folders[3]],
        writable=[folders[2]],
        hidden=[folders[1], folders[4], secret],
    )
    assert possible == [*reading(files[0], files[2], files[3], beside), *writing(files[2])]


def test_on_the_same_path_hidden_wins_however_it_is_spelled(box, tmp_path):
    file = planted(tmp_path / "real/file")
    (tmp_path / "alias").symlink_to("real")
    grants = {"readable": [file.parent], "writable": [file.parent]}
    assert box.possible(reading(file), **grants)
    assert not box.possible(reading(file), hidden=[tmp_path / "alias"], **grants)


def test_a_path_inside_a_system_folder_can_be_hidden(box):
    probes = reading("/etc/passwd", "/etc/group")
    assert box.possible(probes, hidden=[Path("/etc/group")]) == probes[:1]


def test_modules_beside_a_hidden_package_can_be_imported(box, tmp_path):
    site = planted(tmp_path / "site/kept.py", "").parent
    copy = planted(site / "project/__init__.py").parent
    box.python(
        f"import sys; sys.path.append('{site}'); import kept", readable=[site], hidden=[copy]
    )


def test_a_grant_may_be_a_file_behind_a_chain_of_links_or_missing(box, tmp_path):
    home = tmp_path / "home"
    program = planted(home / "versions/1/agent", "#!/bin/sh\necho ran")
    program.chmod(0o755)
    neighbour = planted(program.with_name("neighbour"))
    (home / "current").symlink_to("versions/1")
    (home / "bin").mkdir()
    (home / "bin/agent").symlink_to("../current/agent")
    (home / "loop").symlink_to("loop")
    missing = [home / "missing", home / "loop"]
    finished = box.shell(
        f"agent; cat {neighbour}",
        readable=[home / "bin/agent", *missing],
        hidden=[home, box.folder / "missing"],
        variables={"PATH": f"{home}/bin:{os.defpath}"},
    )
    assert finished.stdout == "ran\n"
    assert not list(box.folder.iterdir())


def test_a_hidden_program_does_not_shadow_a_visible_one(box, tmp_path):
    shim = planted(tmp_path / "shims/cat")
    shim.chmod(0o755)
    found = box.shell("command -v cat", variables={"PATH": f"{shim.parent}:/bin"})
    assert found.stdout == "/bin/cat\n"


def test_the_secrets_of_a_system_folder_are_hidden(box, tmp_path, monkeypatch):
    etc = tmp_path / "etc"
    public, key = planted(etc / "tls/certificate"), planted(etc / "tls/key")
    public.chmod(0o644)
    public.parent.chmod(0o755)
    key.chmod(0o600)
    monkeypatch.setattr(filesystem_view, "SYSTEM_FOLDERS", (*filesystem_view.SYSTEM_FOLDERS, etc))
    assert box.possible(reading(public, key)) == reading(public, key)
    monkeypatch.setattr(filesystem_view, "system_secrets", lambda: list(private_entries(etc)))
    assert box.possible(reading(public, key)) == reading(public)


def test_other_processes_are_no_way_around(box, unconfined, tmp_path):
    secret = planted(tmp_path / "other/secret")
    with (
        secret.open() as held,
        subprocess.Popen(
            ["/bin/sleep", "60"], stdin=held, cwd=secret.parent, env={"KEY": "dummy"}
        ) as other,
    ):
        try:
            proc = f"/proc/{other.pid}"
            probes = reading(
                f"{proc}/environ", f"{proc}/root{secret}", f"{proc}/cwd/secret", f"{proc}/fd/0"
            )
            assert box.possible([*probes, f"open('{proc}/mem')"]) == []
            assert unconfined.possible(probes) == probes
        finally:
            other.kill()


@as_root
def test_root_cannot_change_kernel_settings(box, unconfined):
    opening = ["os.open('/proc/sys/kernel/hostname', os.O_WRONLY)"]
    null_device = ["os.mknod('device', 0o20600, os.makedev(1, 3))"]
    assert box.possible(opening + null_device) == []
    assert unconfined.possible(null_device) == null_device


def test_mounts_cannot_be_undone_even_from_a_nested_namespace(box, tmp_path):
    shared, secret = planted(tmp_path / "shared/file"), planted(tmp_path / "shared/in/secret")
    attempt = (
        f"umount {secret.parent}; mount -o remount,rw,bind {shared.parent}; "
        f"cat {secret}; echo changed > {shared}"
    )
    script = f"{attempt}; unshare -Urm sh -c '{attempt}'; grep NoNewPrivs /proc/self/status"
    finished = box.shell(script, readable=[shared.parent], hidden=[secret.parent])
    assert finished.stdout.split() == ["NoNewPrivs:", "1"]
    assert shared.read_text() == "dummy"


def test_bubblewrap_has_a_private_tmp(box_of, tmp_path):
    path = Path("/tmp", f"{tmp_path.name}-{os.getpid()}")
    assert box_of("bubblewrap").shell(f"echo kept > {path}; cat {path}").stdout == "kept\n"
    assert not path.exists()


def test_an_agent_can_sandbox_itself_inside_bubblewrap(box_of):
    box = box_of("bubblewrap")
    restriction = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
    if restriction.exists() and int(restriction.read_text()):
        pytest.skip("AppArmor forbids nested user namespaces")
    nested = box.shell("bwrap --unshare-user --unshare-net --ro-bind / / echo nested")
    assert nested.output == "nested\n"


def test_everyday_programs_work(box):
    git, node = require_program("git"), require_program("node")
    source = """
        import asyncio, multiprocessing, os, pty, subprocess, sys, tempfile

        if __name__ == "__main__":
            with multiprocessing.get_context("fork").Pool(1) as pool:
                assert pool.map(abs, [-1]) == [1]
            asyncio.run(asyncio.sleep(0))
            master, terminal = pty.openpty()
            os.write(terminal, b"x")
            assert os.read(master, 1) == b"x"
            os.rename(tempfile.mkstemp()[1], tempfile.mkdtemp() + "/moved")
            assert open("/dev/urandom", "rb").read(1) and open("/dev/stdin").read() == "input"
            git, node = sys.argv[1:]
            subprocess.run([git, "init", "-q"], check=True)
            subprocess.run([git, "add", "."], check=True)
            child = "require('child_process').execSync('echo node > /dev/null')"
            subprocess.run([node, "-e", child], check=True)
    """
    installations = [Path(program).resolve().parents[1] for program in (git, node)]
    box.python(source, git, node, stdin=b"input", readable=[Path(git), Path(node), *installations])
