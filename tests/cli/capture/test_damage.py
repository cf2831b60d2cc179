"""Damage costs only the records that are really gone, is listed, and makes the exit status 3."""

import random
import shutil
import struct

import pytest

from support.captures import export, exported_ops, kinds, make_capture, slices
from support.program import read_csv

SLICE_BYTES = 6400
ARGUMENTS = ["--layers", 2, "--first-task-id", 65400, "--slice-bytes", SLICE_BYTES]


class Capture:
    def __init__(self, folder, *arguments):
        self.path = folder / "in"
        self.output = folder / "out"
        self.truth = make_capture(self.path, *arguments)

    def slices(self, name):
        return slices(self.path, name)

    def export(self, lost):
        """Checks that no operator is wrong and that `lost` are missing. Returns the answer."""
        result = export(self.path, self.output, status=3)
        ops = exported_ops(self.output)
        assert set(ops) <= set(self.truth)
        assert len(self.truth) - len(ops) == lost
        return result


@pytest.fixture
def capture(tmp_path):
    return Capture(tmp_path, *ARGUMENTS, "--chip", 7)


def edit(path, change):
    path.write_bytes(change(path.read_bytes()))


@pytest.mark.parametrize("name", ["stars_soc", "task_track"])
@pytest.mark.parametrize("which", [1, -1])
def test_cut_tail(capture, name, which):
    path = capture.slices(name)[which]
    size = path.stat().st_size
    edit(path, lambda data: data[:-10])
    loss = capture.export(lost=1)["losses"][0]
    assert (loss["kind"], loss["file"], loss["offset"], loss["count"]) == (
        "cut_tail",
        str(path),
        size - 64,
        54,
    )


def test_cut_between_two_records_is_known_from_the_done_file(capture):
    edit(capture.slices("stars_soc")[-1], lambda data: data[:-128])
    assert kinds(capture.export(lost=1)) == {"cut_tail"}


def test_aged_out_head_with_a_record_across_slices(tmp_path):
    capture = Capture(tmp_path, "--layers", 1, "--chip", 7, "--slice-bytes", 10 * 128 + 30)
    first = capture.slices("stars_soc")[0]
    first.unlink()
    first.with_name(first.name + ".done").unlink()
    assert kinds(capture.export(lost=11)) == {"aged_out", "cut_head"}


@pytest.mark.parametrize(
    ("name", "lost"), [("stars_soc", SLICE_BYTES // 128), ("task_track", SLICE_BYTES // 64 - 1)]
)
def test_missing_slice(capture, name, lost):
    # This slice of task_track has the wrap and its flip.
    path = capture.slices(name)[1]
    path.unlink()
    loss = capture.export(lost)["losses"][0]
    assert (loss["kind"], loss["file"]) == ("missing_slice", str(path))


@pytest.mark.parametrize(
    ("start", "end", "length", "lost"), [(1280, 1280, 77, 0), (1290, 1500, 210, 2), (1290, 1400, 0, 1)]
)
def test_garbage_in_the_middle(capture, start, end, length, lost):
    edit(
        capture.slices("stars_soc")[1],
        lambda data: data[:start] + random.Random(1).randbytes(length) + data[end:],
    )
    loss = capture.export(lost)["losses"][0]
    assert (loss["kind"], loss["offset"]) == ("garbage", 1280)


def test_whole_records_missing_are_known_from_their_numbering(capture):
    path = capture.slices("stars_soc")[1]
    edit(path, lambda data: data[:128] + data[256:])
    path.with_name(path.name + ".done").unlink()
    assert kinds(capture.export(lost=1)) == {"dropped_records"}


def drop_host_flips(capture):
    for path in capture.slices("task_track"):
        records = [record for (record,) in struct.iter_unpack("64s", path.read_bytes())]
        path.write_bytes(b"".join(record for record in records if record[32] != 98))
        path.with_name(path.name + ".done").unlink()


def drop_device_flips(capture):
    for path in capture.path.glob("*/data/ts_track*"):
        path.unlink()


@pytest.mark.parametrize("drop", [drop_host_flips, drop_device_flips])
def test_lost_flip_costs_no_operator_although_ids_repeat(drop, tmp_path):
    capture = Capture(
        tmp_path, "--ops", 66_000, "--steps", 999, "--chip", 7, "--level", 0, "--metrics", "none"
    )
    drop(capture)
    assert kinds(capture.export(lost=0)) == {"lost_flip"}


@pytest.mark.parametrize(
    ("pattern", "kind"),
    [
        ("*/end_info*", "unfinished_capture"),
        ("host/data/*type_info_dic*", "missing_name"),
        ("host/data/*node_basic_info*", "missing_node_info"),
        ("host/start_info", "missing_metadata"),
        ("device_0/sample.json", "missing_metadata"),
        ("device_0/data/ffts_profile*slice_1", "missing_slice"),
    ],
)
def test_missing_file_costs_no_operator(capture, pattern, kind):
    for path in capture.path.glob(pattern):
        path.unlink()
    assert kinds(capture.export(lost=0)) == {kind}


def test_missing_names_become_numbers(capture):
    for path in capture.path.glob("host/data/*hash_dic*"):
        path.unlink()
    assert kinds(export(capture.path, capture.output, status=3)) == {"missing_name"}
    ops = exported_ops(capture.output)
    assert [op[2:] for op in ops] == [op[2:] for op in capture.truth]
    assert all(op[1].isdigit() for op in ops)


def test_lost_counters_go_to_no_other_operator(capture, tmp_path):
    export(capture.path, tmp_path / "whole")
    capture.slices("ffts_profile")[1].unlink()
    capture.export(lost=0)
    pairs = zip(
        *(read_csv(folder / "op_summary.csv") for folder in (tmp_path / "whole", capture.output)), strict=True
    )
    changed = [after["total_cycles"] for before, after in pairs if before != after]
    assert changed == ["N/A"] * (SLICE_BYTES // 128)


def test_missing_host_leaves_the_task_times(capture):
    shutil.rmtree(capture.path / "host")
    assert kinds(export(capture.path, capture.output, status=3)) == {"missing_series"}
    assert len(read_csv(capture.output / "task_time.csv")) == len(capture.truth)


def test_one_device_without_a_clock_does_not_stop_the_other(tmp_path):
    capture = Capture(tmp_path, "--ops", 20, "--devices", "0,1")
    (capture.path / "device_0/dev_start.log.0").unlink()
    assert "unreadable_folder" in kinds(capture.export(lost=20))
