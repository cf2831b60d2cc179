"""`overflow` and `compare` on real MindSpore dumps."""

import shutil

import numpy as np
import pytest

from support.graph_dumps import TIMESTAMP, dump_data, line_of, real_dump, write
from support.program import answer, corpus, npuscope

STEP = "rank_0/Net/0/1"


def place(result):
    return tuple(result["origin"][key] for key in ("name", "rank", "step"))


@pytest.mark.parametrize(
    ("name", "operator", "step"),
    [
        ("1.2-nan", "Log-op95", 2),
        ("2.0-nan", "Log-op50", 1),
        ("2.10-nan", "Log-op0", 1),
        ("2.10-branch-nan", "Log-op0", 1),
    ],
)
def test_a_planted_nan_is_traced_to_its_operator_and_line(tmp_path, name, operator, step):
    dump = real_dump(name, tmp_path)
    assert place(answer("overflow", dump, status=1)) == (f"Default/network-Net/{operator}", 0, step)
    has_graph = name != "1.2-nan"
    assert (line_of("self.log(hidden") in npuscope("overflow", dump, status=1).stdout) == has_graph


def test_a_clean_run_has_no_origin(tmp_path):
    dump = real_dump("2.10-clean", tmp_path)
    assert answer("overflow", dump)["origin"] is None
    assert answer("compare", dump, real_dump("2.10-clean", tmp_path / "again"))["origin"] is None


def test_an_overflow_that_only_the_device_saw():
    assert place(answer("overflow", corpus("graph-dump/async-add-overflow"), status=1)) == (
        "Default/Add-op0",
        0,
        0,
    )


def test_statistics_alone_show_where_a_nan_is_born(tmp_path):
    rows = [("Add", "input", 1), ("Add", "output", -1), ("Log", "input", -1), ("Log", "output", "-nan")]
    rows += [("Mul", "input", "nan"), ("Mul", "output", "nan")]
    text = "Op Type,Op Name,Timestamp,IO,Slot,Data Size,Data Type,Shape,Max Value,Min Value\n"
    for time, (op, role, value) in enumerate(rows, TIMESTAMP):
        text += f'{op},Default_{op}-op0,{time},{role},0,4,float32,"()",{value},{value},\n'
    write(tmp_path / STEP / "statistic.csv", text)
    assert place(answer("overflow", tmp_path, status=1)) == ("Default_Log-op0", 0, 1)


def test_two_runs_part_at_the_input_that_differs(tmp_path):
    result = answer(
        "compare", real_dump("2.10-scaled", tmp_path), real_dump("2.10-clean", tmp_path), status=1
    )
    assert place(result) == ("inputs1", 0, 1)


def test_two_ranks_part_at_the_operator_that_differs(tmp_path):
    dump = real_dump("2.10-clean", tmp_path)
    shutil.copytree(dump / "rank_0", dump / "rank_1")
    (file,) = dump.glob("rank_1/Net/0/1/ReLU.*.output.*")
    np.save(file, np.load(file) * 2)
    result = answer("compare", dump / "rank_1", dump / "rank_0", status=1)
    assert place(result) == ("Default/network-Net/relu-ReLU/ReLU-op0", 1, 1)


def test_two_steps_part_at_their_batch(tmp_path):
    dump = real_dump("2.10-clean", tmp_path)
    assert place(answer("compare", dump / STEP, dump / "rank_0/Net/0/0", status=1)) == ("inputs0", 0, 1)


def test_an_async_dump_is_compared_with_a_sync_one(tmp_path):
    values = np.float32([1, 2, 3])
    write(
        tmp_path / "npu" / STEP / f"Neg.Default_Neg-op0.2.7.{TIMESTAMP}",
        dump_data("Default/Neg-op0", [values], [values]),
    )
    for role, array in (("input", values), ("output", -values)):
        write(
            tmp_path / "cpu" / STEP / f"Neg.Default_Neg-op0.0.0.{TIMESTAMP}.{role}.0.DefaultFormat.npy", array
        )
    assert place(answer("compare", tmp_path / "npu", tmp_path / "cpu", status=1)) == ("Default/Neg-op0", 0, 1)
