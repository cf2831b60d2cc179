"""Compares timelines and databases of made-up captures with those of msprof.py, in NPUSCOPE_MSPROF."""

import os
import shutil
import subprocess
import sys

import pytest

from support.captures import CASES, make_capture
from support.databases import assert_same_table, resolved, select
from support.program import npuscope
from support.samples import add_samples, sample_the_cores
from support.timelines import assert_same_slices, read_timeline

pytestmark = pytest.mark.skipif("NPUSCOPE_MSPROF" not in os.environ, reason="needs NPUSCOPE_MSPROF")

# The vendor's Python engine computes times in doubles.
NOISE_NS = 400


def vendor_export(kind, capture):
    command = [sys.executable, os.environ["NPUSCOPE_MSPROF"], "export", kind, "-dir", capture]
    subprocess.run(command, check=True, capture_output=True)


@pytest.mark.parametrize("case", ["two-devices", "950", "310p", "910a", "graph"])
def test_chips_and_modes(case, tmp_path):
    ours = tmp_path / "PROF_ours"
    # The vendor calls every task of a DPU an AI CPU task, whatever its record says.
    make_capture(ours, "--ops", 40, *(["--chip", 15, "--tp", 2] if case == "950" else CASES[case][0]))
    theirs = shutil.copytree(ours, tmp_path / "PROF_theirs")
    for kind in ("timeline", "db"):
        npuscope("msprof", "export", kind, "-dir", ours)
        vendor_export(kind, theirs)

    timelines = [read_timeline(next(folder.glob("mindstudio*/msprof_*.json"))) for folder in (ours, theirs)]
    assert_same_slices(timelines[0].slices, timelines[1].slices, NOISE_NS)
    assert len(timelines[0].flows) == len(timelines[1].flows)
    tables, expected = (resolved(next(folder.glob("*.db"))) for folder in (ours, theirs))
    for name, rows in expected.items():
        assert_same_table(name, tables[name], rows)


def databases_of(ours):
    theirs = shutil.copytree(ours, ours.with_name("PROF_theirs"))
    npuscope("msprof", "export", "db", "-dir", ours)
    vendor_export("db", theirs)
    return [next(folder.glob("*.db")) for folder in (ours, theirs)]


def text(column):
    return f"(SELECT value FROM STRING_IDS WHERE id = {column})"


def test_operator_memory(tmp_path):
    make_capture(tmp_path / "PROF_ours", "--graph", "--ops", 20)
    add_samples(tmp_path / "PROF_ours")
    sql = f"""SELECT {text("operatorName")}, addr, {text("type")}, size, timestampNs, globalTid,
        totalAllocate, totalReserve, {text("component")}, deviceId FROM NPU_OP_MEM ORDER BY timestampNs"""
    assert_same_table("NPU_OP_MEM", *(select(path, sql) for path in databases_of(tmp_path / "PROF_ours")))


@pytest.mark.parametrize("metrics", ["PipeUtilization", "Memory"])
def test_core_samples(metrics, tmp_path):
    make_capture(tmp_path / "PROF_ours", "--ops", 5, "--metrics", metrics)
    sample_the_cores(tmp_path / "PROF_ours")
    databases = databases_of(tmp_path / "PROF_ours")
    # The vendor takes a core's first sample to last one nanosecond.
    samples = f"""SELECT deviceId, timestampNs, totalCycle, freq, coreId, {text("coreType")},
        iif(usage <= 100, usage, NULL) FROM SAMPLE_PMU_TIMELINE ORDER BY coreId, timestampNs"""
    # It also takes microseconds of total_time for milliseconds.
    totals = f"""SELECT {text("metric")} AS name, coreId, {text("coreType")}, value
        FROM SAMPLE_PMU_SUMMARY WHERE value > 0 AND name != 'total_time' ORDER BY 1, 2"""
    for sql in (samples, totals):
        assert_same_table(sql, *(select(path, sql) for path in databases))
