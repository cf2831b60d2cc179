"""The manual's example, on the real models, and faults that only this collector's extras reveal."""

import runpy
from pathlib import Path

import pytest

import npuscope
from support.program import ROOT
from support.recording import Transformer, record

EXPECTED = {
    "gpt2": {
        "rows_reversed": ("Torch.addmm.22.forward", "transformer.h.5.mlp.c_fc", "torch.addmm("),
        "wrong_gradient": ("Torch.tanh.8.backward", "transformer.h.8.mlp.act", "torch.tanh("),
    },
    "resnet18": {
        "low_precision": ("Functional.conv2d.8.forward", "layer2.1.conv1", "self.conv1("),
        "layout_mixed_up": ("Functional.conv2d.3.forward", "layer1.1.conv1", "self.conv1("),
    },
}


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(ROOT / "examples/planted_faults.py"))


@pytest.mark.parametrize("model", EXPECTED)
def test_compare_names_the_operator_and_the_line(example, tmp_path, model):
    example["main"](model, tmp_path)
    assert npuscope.compare(tmp_path / "clean", tmp_path / "golden").origin is None
    for fault, (name, module, code) in EXPECTED[model].items():
        origin = npuscope.compare(tmp_path / fault, tmp_path / "golden").origin
        assert (origin.name, origin.module) == (name, module)
        assert (
            code in origin.code and origin.code in Path(origin.file).read_text().splitlines()[origin.line - 1]
        )


@pytest.mark.parametrize("task", ["statistics", "md5", "tensor"])
def test_a_permuted_weight_gradient_is_caught_where_it_is_made(example, tmp_path, task):
    # The first two products of the backward pass are those of the head's linear call.
    faults = [example["Fault"]("golden")]
    faults.append(example["Fault"]("target", example["aten"].mm.default, 1, lambda result: result.flip(0)))
    for fault in faults:
        model = Transformer()
        with example["FaultyDevice"](fault):
            record(tmp_path / fault.name, model=model, task=task)
    assert (
        npuscope.compare(tmp_path / "target", tmp_path / "golden").origin.name
        == "Functional.linear.8.backward"
    )
