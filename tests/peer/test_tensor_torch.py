"""Files that PyTorch itself saved, in every dtype, against what it computes from them."""

import os
import subprocess

import numpy as np
import pytest

from support.program import npuscope

SAVE = """
import numpy as np, torch
torch.manual_seed(0)
def save(name, tensor, **options):
    torch.save(tensor, name + ".pt", **options)
    wide = torch.complex128 if tensor.is_complex() else torch.float64
    np.save(name + ".npy", tensor.detach().to(wide).numpy())
for name in "e4m3fn e4m3fnuz e5m2 e5m2fnuz e8m0fnu".split():
    save(name, torch.arange(256, dtype=torch.uint8).view(getattr(torch, "float8_" + name)))
for name in '''bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64
               complex32 complex64 complex128'''.split():
    whole = (torch.rand(6, 7, 8) * 100).to(getattr(torch, name))
    save(name, whole)
    save(name + "_view", whole[1:, ::2, 3].t().expand(2, 4, 5))
save("parameter", torch.nn.Parameter(torch.rand(3, 3)))
save("scalar", torch.tensor(2.5))
save("empty", torch.zeros(2, 0))
save("protocol_4", torch.rand(3), pickle_protocol=4)
marked = torch.rand(3)
marked.note = {"a": [1.5, None]}
save("with_attributes", marked)
"""


def test_every_dtype_and_view(tmp_path):
    python = os.environ.get("NPUSCOPE_TORCH_PYTHON")
    if not python:
        pytest.skip("set NPUSCOPE_TORCH_PYTHON to a Python with PyTorch")
    subprocess.run([python, "-c", SAVE], check=True, cwd=tmp_path)
    files = sorted(tmp_path.glob("*.pt"))
    assert len(files) == 42
    for file in files:
        npuscope("tensor", file, "-o", tmp_path / "exported.npy")
        exported, expected = np.load(tmp_path / "exported.npy"), np.load(file.with_suffix(".npy"))
        assert exported.shape == expected.shape
        np.testing.assert_array_equal(exported, expected, err_msg=file.name)
