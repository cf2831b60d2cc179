"""Either tool compares either tool's dumps. MSPROBE_PYTHON names a Python that has mindstudio-probe."""

import os
import subprocess
from pathlib import Path

import pytest
import torch

from support.program import ROOT, answer, read_csv
from support.recording import Transformer, read, record, unit, write_config

PYTHON = os.environ.get("MSPROBE_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="needs MSPROBE_PYTHON")

MODES = {
    "statistics": {"task": "statistics", "statistics": {"summary_mode": "statistics"}},
    "md5": {"task": "statistics", "statistics": {"summary_mode": "md5"}},
    "tensor": {"task": "tensor", "tensor": {}},
}
RECORD_WITH_MSPROBE = """
import sys, torch
vars(torch.jit).setdefault("script", lambda function: function)
from msprobe.pytorch import PrecisionDebugger
from support.recording import Transformer

torch.set_num_threads(1)
model = Transformer()
debugger = PrecisionDebugger(sys.argv[1])
debugger.start(model)
model().backward()
debugger.stop()
"""


def msprobe_rows(target, golden, output):
    command = [Path(PYTHON).with_name("msprobe"), "compare", "-o", output]
    subprocess.run(
        [*command, "-tp", unit(target) / "dump.json", "-gp", unit(golden) / "dump.json"], check=True
    )
    return read_csv(*output.glob("compare_result*.csv"))


@pytest.mark.parametrize("mode", MODES)
def test_both_directions(tmp_path, mode):
    config = {"level": "mix", **MODES[mode]}
    theirs, clean, faulty = (tmp_path / name for name in ("theirs", "clean", "faulty"))
    command = [PYTHON, "-c", RECORD_WITH_MSPROBE, write_config(theirs, **config)]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(ROOT / "tests")})
    # As on the other side: the last bits of a norm's gradients depend on the number of threads.
    torch.set_num_threads(1)
    entries = record(clean, **config)
    model = Transformer()
    model.blocks[1].ln1.eps = 0.1
    record(faulty, model=model, **config)
    fault = "Functional.layer_norm.2.forward"

    assert set(read(theirs)["data"]) <= set(entries)
    assert answer("compare", clean, theirs)["origin"] is None
    assert answer("compare", theirs, clean)["origin"] is None
    assert answer("compare", faulty, theirs, status=1)["origin"]["name"] == fault

    # Its warnings divide one rounding error of a norm by another, so only errors count.
    rows = msprobe_rows(theirs, clean, tmp_path / "same")
    assert [row["NPU Name"] for row in rows if row["Bench Name"] == "N/A" or row["Result"] == "error"] == []
    rows = msprobe_rows(faulty, clean, tmp_path / "different")
    assert next(row["NPU Name"] for row in rows if row["Result"] != "pass").startswith(fault)
