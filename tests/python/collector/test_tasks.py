"""overflow_check, free_benchmark, bench_path, and the statistics of other devices."""

import pytest
import torch
import torch.nn.functional as F
from torch.utils._python_dispatch import TorchDispatchMode

from npuscope.pytorch import device_statistics, tensors
from npuscope.pytorch.triggers import leaves
from support.program import read_csv
from support.recording import Transformer, record, unit


def test_overflow_check_passes_over_masks_and_stops_at_its_limit(tmp_path, capsys):
    model = Transformer()
    assert record(tmp_path / "clean", model=model, task="overflow_check") == {}
    model.blocks[1].fc1.bias.data.fill_(3e38)
    model.blocks[1].fc2.weight.data.fill_(1)
    entries = record(
        tmp_path / "dump", model=model, task="overflow_check", overflow_check={"overflow_nums": 2}
    )
    first, _ = entries
    assert first in capsys.readouterr().err and first in (
        "Functional.gelu.1.forward",
        "Functional.linear.7.forward",
    )
    folder = unit(tmp_path / "dump") / "dump_tensor_data"
    assert {path.name for path in folder.iterdir()} == {
        it["data_name"] for it in leaves(entries) if "shape" in it
    }
    assert torch.load(folder / f"{first}.input.0.pt").isfinite().all()
    assert not torch.load(folder / f"{first}.output.0.pt").isfinite().all()


def test_overflow_in_the_backward_pass(tmp_path):
    x = torch.zeros(2, requires_grad=True)
    entries = record(tmp_path / "dump", lambda: x.sqrt().sum().backward(), task="overflow_check")
    assert list(entries) == ["Tensor.sqrt.0.backward"]


def test_bench_path_saves_only_the_call_that_departs(tmp_path):
    record(tmp_path / "golden", task="md5")
    model = Transformer()
    model.blocks[1].ln2.eps = 0.1
    entries = record(
        tmp_path / "dump", model=model, task="tensor", tensor={"bench_path": str(tmp_path / "golden")}
    )
    saved = [name for name, entry in entries.items() if any("data_name" in it for it in leaves(entry))]
    assert saved == ["Functional.layer_norm.3.forward"] == list(entries)[-1:]


def unstable_calls(root, work, **options):
    record(root, work, task="free_benchmark", free_benchmark=options)
    return [(row["api_name"], row["stage"]) for row in read_csv(root / "free_benchmark.csv")]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("improve_precision", "Tensor.cumprod.0"),
        ("bit_noise", "Tensor.remainder.0"),
        ("change_value", "Tensor.cumsum.0"),
    ],
)
def test_free_benchmark_lists_only_the_unstable_call(tmp_path, mode, expected):
    def work():
        x = torch.ones(64)
        F.dropout(x.tanh() * 2)
        if mode == "improve_precision":
            torch.tensor([300, 300, 1 / 300], dtype=torch.float16).cumprod(0)
        elif mode == "bit_noise":
            torch.tensor([2.0**23 + 1]).remainder(2)
        else:
            torch.tensor([1.0, 5.0]).cumsum(0)

    assert unstable_calls(tmp_path / "dump", work, pert_mode=mode) == [(expected, "forward")]


@pytest.mark.parametrize("mode", ["improve_precision", "add_noise", "bit_noise", "no_change", "to_cpu"])
@pytest.mark.parametrize("stage", ["forward", "backward"])
def test_free_benchmark_finds_nothing_in_a_sound_model(tmp_path, mode, stage):
    assert unstable_calls(tmp_path / "dump", None, pert_mode=mode, fuzz_stage=stage) == []


def test_free_benchmark_in_the_backward_pass(tmp_path):
    x = torch.tensor([1e-3], dtype=torch.float16, requires_grad=True)
    calls = unstable_calls(tmp_path / "dump", lambda: x.tanh().reciprocal().backward(), fuzz_stage="backward")
    assert ("Tensor.reciprocal.0", "backward") in calls


def test_free_benchmark_can_go_on_with_the_precise_result(tmp_path):
    x, results = torch.tensor([40_000.0, 40_000.0], dtype=torch.float16, requires_grad=True), []
    unstable_calls(tmp_path / "dump", lambda: results.append(F.normalize(x * 1.5, dim=0)), handler_type="fix")
    assert F.normalize(x * 1.5, dim=0).tolist() == [0, 0]
    assert results[0].dtype == torch.float16 and results[0].requires_grad
    assert results[0].tolist() == pytest.approx([0.5**0.5] * 2, rel=1e-3)


def test_statistics_of_other_devices_equal_those_of_the_kernels(tmp_path, monkeypatch):
    odd = [torch.randn(3, 9001).bfloat16().T, torch.tensor([True, False]), torch.arange(5), torch.tensor(1j)]

    def work():
        Transformer()().backward()
        return [tensor.clone() for tensor in odd]

    expected = list(leaves(record(tmp_path / "host", work)))
    monkeypatch.setattr(tensors, "is_on_host", lambda tensor: False)
    monkeypatch.setattr(tensors, "PLAIN_TYPES", ())
    for ours, item in zip(leaves(record(tmp_path / "device", work)), expected, strict=True):
        assert ours.keys() == item.keys()
        for key, value in item.items():
            is_rounded = key in ("Mean", "Norm", "Sketch") and value is not None
            assert ours[key] == (pytest.approx(value, rel=1e-4, abs=1e-4) if is_rounded else value)


def test_measuring_on_a_device_reads_nothing_back():
    """A meta tensor has no values, so any attempt to read one would raise."""
    parts = device_statistics.measure(torch.empty(100, 100, dtype=torch.float16, device="meta"))
    assert [(part.device.type, len(part)) for part in parts] == [("meta", 2), ("meta", 10), ("meta", 4)]


def test_dispatch_modes_see_nothing_of_the_collector(tmp_path, monkeypatch):
    class Count(TorchDispatchMode):
        calls = 0

        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            self.calls += 1
            return function(*args, **(kwargs or {}))

    monkeypatch.setattr(tensors, "is_on_host", lambda tensor: False)
    monkeypatch.setattr(tensors, "PLAIN_TYPES", ())
    plain, recorded = Count(), Count()
    models = Transformer(), Transformer()
    with plain:
        models[0]().backward()
    with recorded:
        entries = record(tmp_path / "dump", model=models[1], level="mix")
    assert not any(name.startswith("Aten.") for name in entries)
    assert recorded.calls == plain.calls
