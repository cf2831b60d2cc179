"""Records that only the timeline and the database show, added to a real capture."""

import shutil
import struct

import pytest

from support.captures import export, make_capture, slices
from support.databases import select
from support.program import answer, corpus
from support.timelines import read_timeline

MEMCPY_ASYNC = 5


def records(capture, name):
    """Each 64-byte record's thread, time and payload."""
    data = b"".join(path.read_bytes() for path in slices(capture, name))
    return list(struct.iter_unpack("<8xI4xQ40s", data))


def add_series(capture, name, size, rows):
    packed = (
        struct.pack("<HHIIIQ", 0x5A5A, 5000, 0, thread, 0, time) + payload for thread, time, payload in rows
    )
    (capture / f"host/data/aging.{name}.slice_0").write_bytes(
        b"".join(row.ljust(size, b"\0") for row in packed)
    )


def test_sizes_of_copies(tmp_path):
    source = next(corpus("capture/910b-qwen-inference").glob("*/PROF_*"))
    capture = shutil.copytree(source, tmp_path / "PROF_copy", copy_function=shutil.copyfile)
    (capture / "host/data").chmod(0o755)
    copies = [row for row in records(capture, "task_track") if row[2][8] == MEMCPY_ASYNC]
    add_series(
        capture,
        "compact.memcpy_info",
        64,
        [(*row[:2], struct.pack("<QQH", 4096, 1 << 26, 3)) for row in copies],
    )

    answer("timeline", capture, "-o", tmp_path / "a.json")
    drawn = [event for event in read_timeline(tmp_path / "a.json").slices if event.name == "MEMCPY_ASYNC"]
    assert len(drawn) == len(copies) == 72
    for event in drawn:
        assert (event.args["size(B)"], event.args["operation"]) == (4096, "device to device")
        assert event.args["bandwidth(GB/s)"] == pytest.approx(4096 / event.duration)
    export(capture, tmp_path, "--format", "db")
    rows = select(
        tmp_path / "msprof.db", "SELECT size, memcpyOperation FROM MEMCPY_INFO JOIN TASK USING (globalTaskId)"
    )
    assert rows == [{"size": 4096, "memcpyOperation": 3}] * 72


def test_attributes_and_logical_streams(tmp_path):
    capture = tmp_path / "PROF_a"
    make_capture(capture, "--ops", 10, "--streams", 2)
    thread, time, node = records(capture, "node_basic_info")[0]
    add_series(capture, "compact.node_attr_info", 64, [(thread, time, node[:8] + struct.pack("<IQ", 0, 77))])
    (capture / "host/data/aging.additional.hash_dic.slice_0").write_text("77:axis:1|keep_dims:0\n")
    streams = sorted({struct.unpack_from("<H", row[2], 2)[0] for row in records(capture, "task_track")})
    add_series(
        capture, "additional.logic_stream_info", 256, [(thread, time, struct.pack("<4I", 40, 2, *streams))]
    )

    answer("timeline", capture, "-o", tmp_path / "a.json")
    tasks = read_timeline(tmp_path / "a.json").on("Ascend Hardware")
    assert {(event.track, event.args["Physic Stream Id"]) for event in tasks} == {
        ("Stream 40", id) for id in streams
    }
    export(capture, tmp_path, "--format", "db")
    rows = select(
        tmp_path / "msprof.db", "SELECT value FROM COMPUTE_TASK_INFO JOIN STRING_IDS ON id = attrInfo"
    )
    assert [row["value"] for row in rows] == ["axis:1|keep_dims:0"] + [""] * 9
