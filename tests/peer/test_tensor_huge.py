"""Accuracy and memory on a billion elements. It writes 4 GB."""

import math
import os
import subprocess

import numpy as np
import pytest

from support.npy_dumps import write_step
from support.program import BUILD, answer

REPEATS = 1000


def test_a_billion_elements(tmp_path):
    if "NPUSCOPE_LONG_TESTS" not in os.environ:
        pytest.skip("set NPUSCOPE_LONG_TESTS")
    random = np.random.default_rng(0)
    before = random.normal(3, 1, 1_000_000).astype(np.float16)
    after = (before * 1.01).astype(np.float16)
    files = []
    for step, part in enumerate([before, after]):
        files += write_step(tmp_path, step, {"fc.weight": []})
        with files[-1].open("wb") as file:
            header = {"descr": "<f2", "fortran_order": False, "shape": (REPEATS, part.size)}
            np.lib.format.write_array_header_1_0(file, header)
            file.writelines([part.tobytes()] * REPEATS)

    result = answer("tensor", tmp_path, "fc.weight", "--change", "--bins", 0)
    watch = subprocess.Popen(
        [BUILD / "npuscope", "watch", tmp_path, "--threads", "64"], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(watch.pid, 0)
    for file in files:
        file.unlink()

    x, p = after.astype(np.float64), before.astype(np.float64)
    assert result["statistics"]["mean"] == pytest.approx(math.fsum(x) / x.size, rel=1e-13)
    assert result["statistics"]["l2_norm"] == pytest.approx(math.sqrt(REPEATS * math.fsum(x * x)), rel=1e-13)
    relative_l2 = math.sqrt(math.fsum((x - p) ** 2) / math.fsum(p * p))
    assert result["change"]["relative_l2"] == pytest.approx(relative_l2, rel=1e-13)
    assert status == 0 and usage.ru_maxrss < 500_000
