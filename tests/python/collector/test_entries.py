"""What is recorded, and under which names."""

import math
import types
import zlib
from collections import namedtuple

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

from npuscope.pytorch import PrecisionDebugger
from support.recording import Transformer, read, record, unit


def assert_describes(item, tensor):
    exact = tensor.detach().double()
    assert item["shape"] == list(tensor.shape)
    expected = [float(it) for it in (exact.max(), exact.min(), exact.mean(), exact.norm())]
    assert [item[key] for key in ("Max", "Min", "Mean", "Norm")] == pytest.approx(
        expected, rel=1e-5, abs=1e-7
    )


def test_calls_are_named_as_they_were_written(tmp_path):
    x = torch.rand(2, 2) + 1

    def work():
        y = x + x
        y += 1
        return [
            x.add(x),
            2 * x,
            x * 2,
            2 * x.exp(),
            x / x,
            x**2,
            1 - x,
            -x,
            x > 0,
            x @ x,
            torch.linalg.norm(x),
        ]

    assert [name.removesuffix(".forward") for name in record(tmp_path / "dump", work)] == [
        *("Tensor.__add__.0", "Tensor.__iadd__.0", "Tensor.add.0", "Tensor.__rmul__.0", "Tensor.__mul__.0"),
        *(
            "Tensor.exp.0",
            "Tensor.__rmul__.1",
            "Tensor.__truediv__.0",
            "Tensor.__pow__.0",
            "Tensor.__rsub__.0",
        ),
        *("Tensor.__neg__.0", "Tensor.__gt__.0", "Tensor.__matmul__.0", "Torch.linalg.norm.0"),
    ]


def test_arguments_are_recorded_as_they_were_written(tmp_path):
    x = torch.rand(1, 4, 4)

    def work():
        F.softmax(x, -1)
        F.softmax(x, dim=-1)
        F.layer_norm(x, (4,), None, eps=1e-5)
        F.layer_norm(*(x, (4,)), **{"eps": 0.5})
        F.max_pool2d(x, 2, stride=2)
        x.split(2, 1)

    forms = [
        (len(it["input_args"]), list(it["input_kwargs"])) for it in record(tmp_path / "dump", work).values()
    ]
    assert forms == [(2, []), (1, ["dim"]), (3, ["eps"]), (2, ["eps"]), (2, ["stride"]), (3, [])]


def test_records_what_a_list_of_functions_misses(tmp_path):
    layer, x = nn.Linear(4, 6), torch.randn(2, 3, 4, requires_grad=True)
    optimizer = torch.optim.AdamW(layer.parameters(), foreach=True)

    def work():
        y = F.rms_norm(layer(x), (6,))[:, 1]
        torch.empty(2, 6).copy_(y).sin().sum().backward()
        optimizer.step()

    entries = record(tmp_path / "dump", work, layer, level="mix")
    for name in ("Functional.rms_norm.0", "Tensor.__getitem__.0", "Tensor.copy_.0"):
        assert {f"{name}.forward", f"{name}.backward"} <= set(entries)
    gradients = entries["Functional.linear.0.backward"]["output"][-3:]
    for item, tensor in zip(gradients, (x, layer.weight, layer.bias), strict=True):
        assert_describes(item, tensor.grad)
    assert_describes(entries["Torch._foreach_addcdiv_.0.forward"]["output"][0][0], layer.weight)
    assert read(tmp_path / "dump", "construct.json")["Torch._foreach_addcdiv_.0.forward"] == "optimizer"
    # Uninitialised memory would differ from run to run.
    assert entries["Torch.empty.0.forward"]["output"][0]["Max"] is None
    assert entries["Tensor.copy_.0.forward"]["input_args"][0]["Max"] is None


def test_an_argument_used_twice_within_a_call_gets_its_whole_gradient(tmp_path):
    x = torch.randn(3, 4, requires_grad=True)
    entries = record(tmp_path / "dump", lambda: F.normalize(x).sin().sum().backward())
    assert_describes(entries["Functional.normalize.0.backward"]["output"][-1], x.grad)


def test_an_in_place_call_shows_its_input_as_it_was(tmp_path):
    x = torch.tensor([-1.0, 2.0])
    entry = record(tmp_path / "dump", lambda: F.relu(x, inplace=True))["Functional.relu.0.forward"]
    assert (entry["input_args"][0]["Min"], entry["output"][0]["Min"]) == (-1, 0)
    entry = record(tmp_path / "other", torch.ones(2, 2).triu_)["Tensor.triu_.0.forward"]
    assert (entry["input_args"][0]["Min"], entry["output"][0]["Min"]) == (1, 0)


def test_module_gradients_equal_those_of_backward_hooks(tmp_path):
    model, seen = Transformer(), {}
    entries = record(tmp_path / "dump", level="L0")
    for path, module in model.named_modules():
        if path.startswith("blocks."):
            name = f"Module.{path}.{type(module).__name__}.backward.0"
            module.register_full_backward_hook(
                lambda _, made, given, name=name: seen.update({name: (given, made)})
            )
    model().backward()
    assert len(seen) == 18
    for name, (given, made) in seen.items():
        assert_describes(entries[name]["input"][0], given[0])
        assert_describes(entries[name]["output"][0], made[0])
    assert_describes(
        entries["Module.blocks.1.fc1.Linear.parameters_grad.0"]["weight"][0], model.blocks[1].fc1.weight.grad
    )
    assert entries["Module.emb.Embedding.backward.0"]["output"] == []


def test_structure_and_stacks(tmp_path):
    names = list(record(tmp_path / "dump", level="mix"))
    parents = read(tmp_path / "dump", "construct.json")
    assert parents["Functional.gelu.1.backward"] == "Module.blocks.1.act.GELU.backward.0"
    assert parents["Module.blocks.1.act.GELU.forward.0"] == "Module.blocks.1.Block.forward.0"
    assert names.index("Functional.gelu.1.forward") < names.index("Module.blocks.1.act.GELU.forward.0")
    stacks = {
        name: frames for group, frames in read(tmp_path / "dump", "stack.json").values() for name in group
    }
    assert set(stacks) == {name for name in names if "forward" in name}
    assert "recording.py" in stacks["Functional.softmax.0.forward"][0]
    assert "weights = F.softmax(" in stacks["Functional.softmax.0.forward"][0]
    assert not any("npuscope/pytorch" in frame for frames in stacks.values() for frame in frames)


def test_recomputation_is_recorded_and_marked(tmp_path):
    entries = record(tmp_path / "dump", model=Transformer(reentrant=True))
    assert "is_recompute" not in entries["Functional.gelu.1.forward"]
    assert entries["Functional.gelu.2.forward"]["is_recompute"]
    assert "Functional.gelu.2.backward" in entries


def test_a_retained_graph_gives_distinct_entries(tmp_path):
    x = torch.ones(2, requires_grad=True)

    def work():
        y = x.exp()
        y.backward(torch.ones(2), retain_graph=True)
        y.backward(torch.full((2,), 2.0))

    entries = record(tmp_path / "dump", work)
    assert [entries[f"Tensor.exp.{n}.backward"]["input"][0]["Max"] for n in (0, 1)] == [1, 2]


class Ignore(nn.Module):
    def forward(self, *args, **kwargs):
        return None


def recorded_arguments(root, *args, config=None, **kwargs):
    model = nn.Sequential(Ignore())
    entries = record(root, lambda: model[0](*args, **kwargs), model, level="L0", **(config or {}))
    return entries["Module.0.Ignore.forward.0"]


def test_values_of_every_kind(tmp_path):
    endless = []
    endless.append(endless)
    values = [None, True, 3, -math.inf, 'a"\n', np.float32(1.5), slice(1, None, 2), ..., torch.Size([3, 4])]
    values += [namedtuple("Pair", "a")(1), object(), np.array([3.0, 4.0]), endless]
    entry = recorded_arguments(tmp_path / "dump", *values, dtype=torch.float16, device=torch.device("cpu"))
    assert [it and it.get("value", it) for it in entry["input_args"][:11]] == [
        *(None, True, 3, -math.inf, 'a"\n', 1.5, [1, None, 2], "...", [3, 4]),
        *({"a": {"type": "int", "value": 1}}, None),
    ]
    assert entry["input_args"][11]["Norm"] == 5
    assert [it["value"] for it in entry["input_kwargs"].values()] == ["torch.float16", "cpu:None"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("task", ["statistics", "md5", "tensor"])
def test_tensors_without_readable_elements_have_no_statistics(tmp_path, task):
    freed = torch.ones(1000)
    freed.untyped_storage().resize_(0)
    with torch._subclasses.FakeTensorMode():
        fake = torch.ones(3)
    odd = [torch.ones(0, 3), torch.ones(2, device="meta"), torch.eye(2).to_sparse(), freed, fake]
    nested = torch.nested.nested_tensor([torch.ones(1), torch.ones(2)])
    entry = recorded_arguments(tmp_path / "dump", odd, nested, config={"task": task})
    assert [(it["Max"], it.get("data_name")) for it in entry["input_args"][0]] == [(None, None)] * len(odd)
    assert entry["input_args"][1] is None


def test_counts_and_sketch(tmp_path):
    x = torch.randn(5, 8)
    odd = torch.tensor([math.nan, math.inf, -math.inf, -math.inf, 0, 1]).half()
    plain, permuted, counted = recorded_arguments(tmp_path / "dump", x, x.flip(0), odd)["input_args"]
    assert (
        plain["Max"] == permuted["Max"]
        and math.dist(plain["Sketch"], permuted["Sketch"]) > plain["Norm"] / 10
    )
    assert [counted[key] for key in ("NaNs", "PosInfs", "NegInfs", "Zeros")] == [1, 1, 2, 1]
    assert math.isnan(counted["Max"])


DTYPES = [
    torch.bool,
    torch.uint8,
    torch.int8,
    torch.int16,
    torch.int32,
    torch.int64,
    torch.uint16,
    torch.float16,
]
DTYPES += [
    torch.bfloat16,
    torch.float32,
    torch.float64,
    torch.complex64,
    torch.float8_e5m2,
    torch.float8_e4m3fn,
]


def raw_bytes(tensor):
    return tensor.resolve_conj().contiguous().reshape(-1).view(torch.uint8).numpy().tobytes()


def test_tensor_files_and_checksums(tmp_path):
    base = torch.arange(60.0).view(3, 4, 5)
    tensors = [base.to(dtype).permute(2, 0, 1)[1:] for dtype in DTYPES]
    tensors += [torch.tensor(2.5), base[0, 0].expand(3, 5), (base * 1j).conj(), base, base.clone()]
    config = {"task": "tensor", "tensor": {"summary_mode": "md5"}}
    entry = recorded_arguments(tmp_path / "dump", *tensors, config=config, **{"../" + "k" * 300: base})
    folder = unit(tmp_path / "dump") / "dump_tensor_data"
    items = [*entry["input_args"], *entry["input_kwargs"].values()]
    for item, tensor in zip(items, [*tensors, base], strict=True):
        saved = torch.load(folder / item["data_name"], weights_only=True)
        assert (saved.dtype, saved.shape, raw_bytes(saved)) == (tensor.dtype, tensor.shape, raw_bytes(tensor))
        assert item["md5"] == f"{zlib.crc32(raw_bytes(tensor)):08x}"
    assert items[0]["data_name"] == "Module.0.Ignore.forward.0.input.0.pt"
    assert {path.name for path in folder.iterdir()} == {item["data_name"] for item in items}
    assert (folder / items[-1]["data_name"]).samefile(folder / items[-2]["data_name"])


def test_xor_checksum(tmp_path):
    config = {"statistics": {"summary_mode": "xor"}}
    entry = recorded_arguments(tmp_path / "dump", torch.tensor([1, 2, 4], dtype=torch.int32), config=config)
    assert entry["input_args"][0]["md5"] == "0x0000000200000005"


def test_custom_functions_and_whole_modules(tmp_path):
    library = types.ModuleType("kernels")
    library.fused = original = lambda x: x.sin().cos()
    layer, x = nn.Linear(2, 2), torch.ones(2, requires_grad=True)
    PrecisionDebugger.register_custom_api(library, "fused")

    def work():
        y = library.fused(x)
        PrecisionDebugger.module_dump(layer, "mine")
        y = layer(y)
        PrecisionDebugger.module_dump_end()
        torch.ops.aten.sum(y).backward()

    names = list(record(tmp_path / "dump", work))
    assert names[:3] == ["kernels.fused.0.forward", "Module.mine.Linear.forward.0", "Aten.sum.0.forward"]
    assert {"kernels.fused.0.backward", "Module.mine.Linear.backward.0"} < set(names)
    PrecisionDebugger.restore_custom_api(library, "fused")
    assert library.fused is original


def test_saved_values(tmp_path):
    x = torch.ones(2, requires_grad=True)
    with PrecisionDebugger(task="tensor", dump_path=tmp_path, level="debug") as debugger:
        y = x * 2
        debugger.save({"y": y, "n": 1}, "state")
        (y * 3).sum().backward()
    data = read(tmp_path, "debug.json")["data"]
    assert (data["state.0.debug"]["y"]["Max"], data["state_grad.0.debug"]["y"]["Max"]) == (2, 3)
    assert (unit(tmp_path) / "dump_tensor_data/state_grad.0.debug.y.pt").exists()
