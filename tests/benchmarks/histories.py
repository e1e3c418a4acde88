"""Generated repositories of any size: each commit mends one function, and adds its test."""

import subprocess

FUNCTIONS = 100
# The same arithmetic on every machine.
_WORK = "def test_work():\n    assert sum(n * n % 7 for n in range({}))\n"


def generate(repo, fixes, modules=100, files=0, working_tests=0, work=1):
    """``files`` pads the tree to that many, and ``working_tests`` makes the suite take time.

    Each of those tests takes ``work`` hundredths of a second or so.
    """
    start = {f"pkg/m{n}.py": _module(n, 0) for n in range(modules)}
    start |= {f"tests/test_work{n}.py": _WORK.format(work * 100_000) for n in range(working_tests)}
    padding = range(files - len(start))
    start |= {f"data/{n // 50}/{n}.txt": f"line {n}\n" * 100 for n in padding}
    subprocess.run(["git", "init", "-q", "--initial-branch=main", repo], check=True)
    with subprocess.Popen(
        ["git", "-C", repo, "fast-import", "--quiet"], stdin=subprocess.PIPE
    ) as git:
        git.stdin.write(_commit(0, "Start", start))
        for step in range(fixes):
            done, n = divmod(step, modules)
            changed = {
                f"pkg/m{n}.py": _module(n, done + 1),
                f"tests/test_m{n}.py": _tests(n, done + 1),
            }
            git.stdin.write(_commit(step + 1, f"Fix negative results of scale_{n}_{done}", changed))
    return repo


def _module(number, fixed):
    return "".join(
        f'def scale_{number}_{n}(value):\n    """Scale it."""\n'
        f"    return {'abs(value)' if n < fixed else 'value'} * {n + 1}\n\n\n"
        for n in range(FUNCTIONS)
    )


def _tests(number, fixed):
    return f"from pkg import m{number}\n" + "".join(
        f"\n\ndef test_{n}():\n    assert m{number}.scale_{number}_{n}(-1) == {n + 1}\n"
        for n in range(fixed)
    )


def _commit(step, message, files):
    def data(text):
        return f"data {len(text)}\n{text}\n"

    header = f"commit refs/heads/main\ncommitter T <t@example.com> {1_700_000_000 + step} +0000\n"
    changes = (f"M 644 inline {path}\n{data(text)}" for path, text in files.items())
    return (header + data(message) + "".join(changes)).encode()
