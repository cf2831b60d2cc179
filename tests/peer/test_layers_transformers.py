"""`layers` on the operator sequences of real architectures, recorded from transformers on the CPU."""

import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.program import answer


def test_every_architecture_has_its_six_layers(tmp_path):
    python = os.environ.get("NPUSCOPE_TRANSFORMERS_PYTHON")
    if not python:
        pytest.skip("set NPUSCOPE_TRANSFORMERS_PYTHON to a Python that has torch and transformers")
    subprocess.run([python, Path(__file__).with_name("record_transformers.py"), tmp_path], check=True)
    folders = sorted(tmp_path.iterdir())
    assert folders
    for folder in folders:
        mode = folder.name.split("-")[-1]
        rank = answer("layers", folder)["ranks"][0]
        runs = Counter(run["direction"] for run in rank["layer_runs"])
        assert rank["layers"] == 6, folder.name
        assert rank["schedule"] == ("F0 F1 F2" if mode == "infer" else "F0 B0 F1 B1 F2 B2"), folder.name
        assert runs["backward"] == (0 if mode == "infer" else 18), folder.name
        assert runs["recomputed"] == (18 if mode == "recompute" else 0), folder.name
