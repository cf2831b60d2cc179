"""`info` on every layout of a MindSpore dump, whole and damaged."""

import json
import shutil

import numpy as np
import pytest

from support.graph_dumps import TIMESTAMP, dump_data, real_dump, write
from support.program import answer, corpus, npuscope, synth


def devices(result, *keys):
    return [tuple(device[key] for key in keys) for device in result["devices"]]


def loss_kinds(result):
    return sorted(loss["kind"] for loss in result["losses"])


@pytest.mark.parametrize(
    ("folder", "mode", "steps", "graphs", "server"),
    [
        ("Ascend/sync", "sync", 4, 1, "0.0.0.0"),
        ("GPU/sync", "sync", 3, 1, "localhost"),
        ("Ascend/async", "async", 3, 0, "0.0.0.0"),
    ],
)
@pytest.mark.parametrize("has_metadata", [True, False])
def test_layouts_a_and_b(tmp_path, folder, mode, steps, graphs, server, has_metadata):
    path = corpus(f"graph-dump/layout-1.2/{folder}")
    if not has_metadata:
        path, server = shutil.copytree(path, tmp_path / "dump", ignore=lambda *_: [".metadata"]), "localhost"
    result = answer("info", path)
    assert (result["kind"], result["net"], result["mode"]) == ("graph_dump", "Lenet", mode)
    assert devices(result, "device_id", "rank_id", "steps", "graphs", "server_id") == [
        (device, device, steps, graphs, server) for device in (0, 1)
    ]


def test_the_rank_table_is_the_recorded_one():
    expected = json.loads(corpus("graph-dump/layout-1.2/expected/load_device_info_ascend.json").read_text())
    assert (
        answer("info", corpus("graph-dump/layout-1.2/Ascend/sync"))["server_list"] == expected["server_list"]
    )


def rank_table(*pairs):
    listed = [{"device_id": str(device), "rank_id": str(rank)} for device, rank in pairs]
    return json.dumps({"server_list": [{"server_id": "node7", "device": listed}]})


def test_devices_and_ranks_are_kept_apart(tmp_path):
    for device in (4, 10):
        (tmp_path / f"old/Net/device_{device}/iteration_12").mkdir(parents=True)
    assert devices(answer("info", tmp_path / "old"), "device_id", "rank_id", "steps") == [
        (4, 0, 12),
        (10, 1, 12),
    ]
    assert devices(answer("info", tmp_path / "old/Net/device_10"), "device_id", "rank_id") == [(10, 1)]
    write(tmp_path / "old/.metadata/hccl.json", rank_table((4, 9), (10, 8)))
    assert devices(answer("info", tmp_path / "old"), "device_id", "rank_id") == [(10, 8), (4, 9)]

    (tmp_path / "new/rank_9/Net/0/0").mkdir(parents=True)
    write(tmp_path / "new/rank_9/.dump_metadata/hccl.json", rank_table((4, 9), (10, 8)))
    assert devices(answer("info", tmp_path / "new"), "device_id", "rank_id", "server_id") == [(4, 9, "node7")]


def test_run_histories_of_several_graphs():
    folder = corpus("graph-dump/layout-rank-multigraph")
    result = answer("info", folder / "dump")
    assert devices(result, "rank_id", "steps", "graphs", "dumped_steps") == [
        (rank, 7, 4, [0, 1, 4, 6]) for rank in (0, 1)
    ]
    expected = json.loads((folder / "expected/get_graph_runs.json").read_text())["graph_runs"]
    for run in expected:
        run["step"] = run.pop("count") - 1
    assert result["devices"][0]["graph_runs"] == expected


@pytest.mark.parametrize(
    ("name", "layout", "dumped_steps", "graphs"),
    [
        ("1.2-nan", "A", [1, 2, 3], 0),
        ("2.0-nan", "C", [0, 1, 2], 1),
        ("2.10-clean", "C", [0, 1, 2], 1),
        ("2.10-long-names", "C", [0], 1),
    ],
)
def test_real_dumps(tmp_path, name, layout, dumped_steps, graphs):
    dump = real_dump(name, tmp_path)
    result = answer("info", dump)
    assert (result["net"], result["mode"], result["layout"]) == ("Net", "sync", layout)
    files = [file for file in dump.rglob("*") if file.suffix in (".npy", ".bin")]
    # Constants are written once, and belong to every step.
    tensors = sum(len(dumped_steps) if file.parent.name == "constants" else 1 for file in files)
    assert devices(result, "steps", "dumped_steps", "graphs", "tensors") == [
        (len(dumped_steps), dumped_steps, graphs, tensors)
    ]


def test_any_folder_of_a_dump_opens_its_part(tmp_path):
    dump = real_dump("2.10-clean", tmp_path)
    step = dump / "rank_0/Net/0/1"
    for path in (tmp_path, dump / "rank_0", dump / "rank_0/Net", f"{dump}/rank_0/Net/0/"):
        assert devices(answer("info", path), "dumped_steps", "graphs") == [([0, 1, 2], 1)]
    assert devices(answer("info", ".", cwd=step), "dumped_steps", "graphs") == [([1], 1)]
    assert devices(answer("info", next(step.glob("Log.*"))), "tensors") == [(1,)]
    assert answer("info", dump / "rank_0/graphs")["kind"] == "graph"
    renamed = (dump / "rank_0").rename(tmp_path / "my copy")
    assert devices(answer("info", renamed), "dumped_steps", "graphs") == [([0, 1, 2], 1)]
    assert answer("info", (renamed / "Net/0/2").rename(tmp_path / "one step"))["layout"] == "loose"


def test_two_dumps_are_not_mixed(tmp_path):
    real_dump("2.0-nan", tmp_path)
    real_dump("2.10-nan", tmp_path)
    assert "2.0-nan, 2.10-nan" in npuscope("info", tmp_path, status=2).stderr


ADD = dump_data("Default/Add-op0", outputs=[np.ones(2, np.float16)])


@pytest.mark.parametrize(
    ("folders", "dumped_steps"),
    [
        (["0/20240815093000/3/kernel_graph_0/1/0", "5/20240815093059/3/kernel_graph_0/1/0"], [0, 5]),
        (["20240815093000/3/kernel_graph_0/1/0", "20240815093000/3/kernel_graph_0/1/2"], [0, 2]),
        (
            [f"{step}/2024081509300{step}/3/kernel_graph_0/1/{sunk}" for step in (0, 1) for sunk in (0, 1)],
            [0, 1, 2, 3],
        ),
        (["0/20240815093000/3", "1/20240815093001/3"], [0, 1]),
    ],
)
def test_layout_d(tmp_path, folders, dumped_steps):
    write(tmp_path / "acl_dump_3.json", "{}")
    for folder in folders:
        write(tmp_path / folder / f"Add.Default_Add-op0.2.7.{TIMESTAMP}", ADD)
    result = answer("info", tmp_path)
    assert (result["layout"], result["mode"]) == ("D", "async")
    assert devices(result, "device_id", "dumped_steps", "tensors") == [(3, dumped_steps, len(folders))]
    assert devices(answer("info", tmp_path / folders[0]), "tensors") == [(1,)]


def test_layout_b_reads_all_its_graphs(tmp_path):
    for graph, step in ((1, 1), (12, 5)):
        write(
            tmp_path
            / f"device_0/my_graph_net_graph_{graph}/{graph}/{step}/Add.Default_Add-op0.2.{TIMESTAMP}",
            ADD,
        )
    result = answer("info", tmp_path)
    assert (result["net"], devices(result, "steps", "tensors")) == ("my_graph_net", [(5, 2)])


def test_the_files_tell_the_mode_without_metadata():
    result = answer("info", corpus("graph-dump/async-add-overflow"))
    assert (result["mode"], devices(result, "tensors", "overflows")) == ("async", [(1, 1)])
    assert answer("info", corpus("graph-dump/backend-goldens/read"))["mode"] == "sync"


def test_damage_loses_only_what_it_touches(tmp_path):
    dump = real_dump("2.10-clean", tmp_path)
    whole = answer("info", dump)["devices"][0]["tensors"]
    step = dump / "rank_0/Net/0/1"
    cut, long, empty = (next(step.glob(f"{kind}.*.output.*")) for kind in ("Log", "Add", "ReLU"))
    cut.write_bytes(cut.read_bytes()[:-3])
    long.write_bytes(long.read_bytes() + bytes(4))
    empty.write_bytes(b"")
    graph = next(dump.rglob("*.pb"))
    graph.write_bytes(graph.read_bytes()[:9000])
    write(dump / "rank_0/.dump_metadata/data_dump.json", "{")
    for stray in (step / "notes.txt", step.parent / "core", dump / "rank_0/log", dump / "rank_x/a"):
        write(stray, "stray")
    for harmless in (step / ".DS_Store", dump / "train.log"):
        write(harmless, "")
    (dump / "rank_1").mkdir()
    before = {path: path.stat().st_mtime_ns for path in dump.rglob("*")}

    result = answer("info", dump, status=3)
    assert loss_kinds(result) == [
        *("cut_graph", "cut_tensor", "cut_tensor", "empty_device"),
        *["stray_file"] * 4,
        *("tensor_size_mismatch", "unreadable_metadata"),
    ]
    assert devices(result, "steps", "tensors") == [(3, whole - 3), (0, 0)]
    assert loss_kinds(answer("watch", dump, "--rule", "13", status=3)).count("cut_graph") == 1
    absent = npuscope("tensor", dump, "Log-op0", "--step", 1, status=(2, 3))
    assert "absent" in absent.stdout + absent.stderr
    assert before == {path: path.stat().st_mtime_ns for path in dump.rglob("*")}


def test_another_net_is_listed_and_can_be_chosen(tmp_path):
    dump = real_dump("2.10-clean", tmp_path)
    shutil.copytree(dump / "rank_0/Net/0/2", dump / "rank_0/Earlier/0/7")
    assert loss_kinds(answer("info", dump, status=3)) == ["other_net"]
    assert answer("info", dump / "rank_0/Earlier")["net"] == "Earlier"


def test_a_made_up_dump_is_the_same_on_any_number_of_threads(tmp_path):
    written = synth("graph-dump", "-o", tmp_path, "--nodes", 600, "--ranks", 2)
    result = answer("info", tmp_path, "--threads", 1)
    assert sum(device["tensors"] for device in result["devices"]) == written["tensors"]
    assert result == answer("info", tmp_path, "--threads", 4)
