"""Has MindSpore dump a convolutional network afresh, and checks what npuscope reads against NumPy."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from support.graph_dumps import REAL_DUMPS, line_of
from support.program import answer, npuscope


@pytest.fixture(scope="module")
def dump():
    python = os.environ.get("NPUSCOPE_MINDSPORE_PYTHON")
    if not python:
        pytest.skip("set NPUSCOPE_MINDSPORE_PYTHON to a Python that has MindSpore 1.6 or later")
    with tempfile.TemporaryDirectory() as folder:
        options = ["--network", "conv", "--width", "32", "--fault", "nan"]
        subprocess.run(
            [python, REAL_DUMPS / "make_dump.py", f"{folder}/dump", *options], cwd=folder, check=True
        )
        yield Path(folder) / "dump"


def test_every_tensor_is_read_with_numpys_mean(dump):
    files = list(dump.glob("rank_0/Net/0/0/*.npy")) + list(dump.glob("rank_0/Net/0/constants/*.npy"))
    assert answer("info", dump / "rank_0/Net/0/0")["devices"][0]["tensors"] == len(files)
    hits = answer("watch", dump, "--step", 0, "--rule", "tensor_too_large:mean_gt=-1e300", status=1)["hits"]
    means = [np.load(file).mean(dtype=np.float64) for file in files]
    assert sorted(hit["value"] for hit in hits) == pytest.approx(sorted(means), rel=1e-6, abs=1e-9)


def test_the_nan_is_traced_to_its_line(dump):
    assert "/Log-op" in answer("overflow", dump, status=1)["origin"]["name"]
    assert line_of("self.log(hidden") in npuscope("overflow", dump, status=1).stdout
