"""Compares exports of made-up captures with those of the vendor's msprof.

NPUSCOPE_MSPROF is its msprof.py. With NPUSCOPE_KEEP_CASES set, the small cases in tests/data/capture
are written anew.
"""

import os
import re
import shutil
import subprocess
import sys
import tarfile

import pytest

from support.captures import CASES, DIFFERING_COLUMNS, export, make_capture
from support.program import ROOT, assert_same_rows
from support.samples import add_samples

pytestmark = pytest.mark.skipif("NPUSCOPE_MSPROF" not in os.environ, reason="needs NPUSCOPE_MSPROF")


def vendor_tables(capture, arguments, folder):
    copy = shutil.copytree(capture, folder / "PROF_copy")
    command = [sys.executable, os.environ["NPUSCOPE_MSPROF"], "export", "summary", "-dir", copy, *arguments]
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    tables = {re.sub(r"_\d+$", "", path.stem): path for path in copy.glob("mindstudio_profiler_output/*.csv")}
    assert "op_summary" in tables
    return tables


def anonymous(member):
    member.uname = member.gname = ""
    member.mtime = 0
    return member


@pytest.mark.parametrize("case", CASES)
def test_chips_and_modes(case, tmp_path):
    generator, arguments = CASES[case]
    capture = tmp_path / "PROF_made_up"
    make_capture(capture, "--ops", 40, *generator)
    export(capture, tmp_path / "ours", *arguments)
    tables = vendor_tables(capture, arguments, tmp_path)
    for name, path in tables.items():
        ignored = DIFFERING_COLUMNS.get((case, name), "")
        assert_same_rows(tmp_path / f"ours/{name}.csv", path, "--ignore", ignored)
    if "NPUSCOPE_KEEP_CASES" in os.environ:
        with tarfile.open(ROOT / f"tests/data/capture/{case}.tar.xz", "w:xz") as archive:
            archive.add(capture, capture.name, filter=anonymous)
            for name, path in tables.items():
                archive.add(path, f"expected/{name}.csv", filter=anonymous)


# The bandwidths that the vendor's two engines disagree on.
DISPUTED = "l1_write_bw|l0b_read_bw|l0c_.*_cube"
SETS = ["ArithmeticUtilization", "Memory", "MemoryL0", "MemoryUB", "ResourceConflictRatio"]


@pytest.mark.parametrize(
    ("chip", "metrics"),
    [(chip, name) for chip in (4, 15) for name in SETS] + [(15, "L2Cache"), (4, "Custom:0x8,0x9")],
)
def test_metric_sets(chip, metrics, tmp_path):
    capture = tmp_path / "PROF_made_up"
    make_capture(capture, "--ops", 20, "--chip", chip, "--metrics", metrics)
    export(capture, tmp_path / "ours")
    expected = vendor_tables(capture, [], tmp_path)["op_summary"]
    assert_same_rows(tmp_path / "ours/op_summary.csv", expected, "--ignore", DISPUTED if chip == 4 else "")


def test_side_tables(tmp_path):
    capture = tmp_path / "PROF_made_up"
    make_capture(capture, "--graph", "--ops", 20)
    add_samples(capture)
    export(capture, tmp_path / "ours")
    tables = vendor_tables(capture, [], tmp_path)
    shared = [
        "npu_mem",
        "npu_module_mem",
        "memory_record",
        "operator_memory",
        "fusion_op",
        "l2_cache",
        "aicpu",
    ]
    for name in [*shared, "aicpu_mi", "dp", "msprof_tx"]:
        # The made-up AI CPU record is about a task of another kind, which the vendor does not name.
        ignored = "Device_id" if name == "msprof_tx" else "^Node$"
        assert_same_rows(tmp_path / f"ours/{name}.csv", tables[name], "--ignore", ignored)
