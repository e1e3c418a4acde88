import os
import tempfile
from pathlib import Path

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from pytest_bakeoff.formats.reading import Place
from pytest_bakeoff.formats.records import to_json
from pytest_bakeoff.formats.results import Result, read_results
from pytest_bakeoff.formats.tasks import Task, read_tasks, write_tasks
from pytest_bakeoff.workspace.cache import remove_tree
from pytest_bakeoff.workspace.capture import PatchCapture
from pytest_bakeoff.workspace.checkout import make_checkout
from pytest_bakeoff.workspace.objects import Entry, ObjectStore

names = st.sampled_from(["a", "b c", 'q"\\', "é", "\udce9", "-x", "l\nf", "*"])
paths = st.lists(names, min_size=1, max_size=2).map("/".join)
contents = st.binary() | st.lists(
    st.sampled_from([b"a", b"\n", b"\r\n", b"\r", b"\0", b"\xe9", b"diff --git a b\n", b"--", b" "])
).map(b"".join)
files = st.tuples(st.sampled_from(["100644", "100755"]), contents)
links = st.tuples(st.just("120000"), st.sampled_from([b"a", b"/etc/passwd", b"../\xff"]))
trees = st.dictionaries(paths, files | links, max_size=4).map(
    lambda tree: {path: tree[path] for path in tree if os.path.dirname(path) not in tree}
)
texts = st.text(st.characters(exclude_categories=["Cs"]))
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=5,
)


def stored(store, tree):
    def blob(content):
        return store.write_blob(content)

    empty = store.git("mktree").decode().strip()
    return store.edit(empty, {path: Entry(mode, blob(data)) for path, (mode, data) in tree.items()})


@given(before=trees, after=trees)
def test_any_change_to_a_tree_survives_capture_and_apply_byte_for_byte(before, after):
    with tempfile.TemporaryDirectory() as name:
        folder, checkout = Path(name), Path(name, "checkout")
        store = ObjectStore.create(folder / "store")
        base = stored(store, before)
        make_checkout(store, base, checkout)
        capture = PatchCapture(store, base, checkout, folder / "capture")
        for path in set(checkout.iterdir()) - {checkout / ".git"}:
            remove_tree(path)
        for path, (mode, data) in after.items():
            (checkout / path).parent.mkdir(exist_ok=True)
            if mode == "120000":
                os.symlink(data, os.fsencode(checkout / path))
            else:
                (checkout / path).write_bytes(data)
                (checkout / path).chmod(int(mode[-3:], 8))
        patch = msgspec.json.decode(msgspec.json.encode(capture.patch(max_mb=1).text))
        assert store.apply(base, patch) == stored(store, after)


@given(text=texts, extra=json_values, cost=st.none() | st.floats(0, 1e9))
def test_records_survive_a_round_trip(text, extra, cost):
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "records.jsonl")
        task = Task(
            id="a",
            repo="https://example.invalid/a.git",
            base_commit="0" * 40,
            statement=f"{text}.",
            solution_patch=text,
            fail_to_pass=[text],
            unknown={"theirs": extra},
        )
        write_tasks(path, [task])
        assert list(read_tasks(path)) == [(Place(path, 1), task)]
        fields = {"reason": text, "cost_usd": cost, "unknown": {"theirs": extra}}
        result = Result(task="a", agent="b", trial=1, outcome="error", **fields)
        path.write_bytes(to_json(result).encode())
        assert list(read_results(path, on_torn_line=None)) == [result]
