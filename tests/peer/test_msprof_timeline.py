"""Compares timelines and databases of made-up captures with those of msprof.py, in NPUSCOPE_MSPROF."""

import os
import shutil
import subprocess
import sys

import pytest

from support.captures import CASES, make_capture
from support.databases import assert_same_table, resolved
from support.program import npuscope
from support.timelines import assert_same_slices, read_timeline

pytestmark = pytest.mark.skipif("NPUSCOPE_MSPROF" not in os.environ, reason="needs NPUSCOPE_MSPROF")

# The vendor's Python engine computes times in doubles.
NOISE_NS = 400


@pytest.mark.parametrize("case", ["two-devices", "950", "310p", "910a", "graph"])
def test_chips_and_modes(case, tmp_path):
    ours = tmp_path / "PROF_ours"
    # The vendor calls every task of a DPU an AI CPU task, whatever its record says.
    make_capture(ours, "--ops", 40, *(["--chip", 15, "--tp", 2] if case == "950" else CASES[case][0]))
    theirs = shutil.copytree(ours, tmp_path / "PROF_theirs")
    for kind in ("timeline", "db"):
        npuscope("msprof", "export", kind, "-dir", ours)
        command = [sys.executable, os.environ["NPUSCOPE_MSPROF"], "export", kind, "-dir", theirs]
        subprocess.run(command, check=True, capture_output=True)

    timelines = [read_timeline(next(folder.glob("mindstudio*/msprof_*.json"))) for folder in (ours, theirs)]
    assert_same_slices(timelines[0].slices, timelines[1].slices, NOISE_NS)
    assert len(timelines[0].flows) == len(timelines[1].flows)
    tables, expected = (resolved(next(folder.glob("*.db"))) for folder in (ours, theirs))
    for name, rows in expected.items():
        assert_same_table(name, tables[name], rows)
