"""The rules that name the origin, on dumps made for one rule each."""

import numpy as np
import pytest

from support.dumps import compare_calls, compare_runs, noise, write_dump
from support.program import answer, npuscope, synth

X, W = noise(1), noise(2, (32, 32)) / 6
TASKS = ["statistics", "tensor"]


def layers(x=X, scale=1.0, weight=W):
    hidden = x @ weight.T
    active = np.tanh(hidden) * np.float32(scale)
    return [
        ("Functional.linear", [x, weight], hidden),
        ("Torch.tanh", [hidden], active),
        ("Tensor.__add__", [x, active], x + active),
    ]


def made_up(folder, *target_options, shared=()):
    fault = synth("accuracy", folder / "target", "--other-device", *shared, *target_options)["fault"]
    synth("accuracy", folder / "golden", *shared)
    return fault


@pytest.mark.parametrize("task", [[], ["--tensors"]])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("fault", ["epsilon", "scale", "overflow"])
def test_a_fault_is_followed_back_to_its_rank_and_step(fault, dtype, task, tmp_path):
    shared = ["--ranks", 3, "--steps", 2, "--layers", 3, "--dtype", dtype, *task]
    name = made_up(tmp_path, "--fault", fault, "--fault-layer", 1, "--fault-rank", 2, shared=shared)
    found, rows = compare_runs(tmp_path, status=1)
    origin = found["origin"]
    assert (origin["name"], origin["rank"], origin["step"], origin["module"]) == (name, 2, 1, "layers.1")
    assert origin["cause"] == ("argument" if fault == "epsilon" else "operator")
    assert not [suspect for suspect in found["suspects"] if "all_reduce" in suspect["name"]]
    assert {row["Result"] for row in rows if row["Step"] == "0"} == {"pass"}
    assert {row["Rank"] for row in rows} == {"0", "1", "2"}


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_rounding_through_many_layers_is_no_fault(dtype, tmp_path):
    made_up(tmp_path, shared=["--layers", 100, "--dtype", dtype])
    found, _ = compare_runs(tmp_path, "--trace", 50)
    assert 0 < found["closest"][0]["error"] < found["closest"][0]["allowed"]
    assert [point["position"] // 12 for point in found["trace"]] == list(range(50))


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("change", "name", "cause"),
    [
        ({"scale": 1.001}, "Torch.tanh.0.forward", "operator"),
        ({"weight": W * np.float32(1.01)}, "Functional.linear.0.forward", "weight"),
        ({"x": noise(3)}, "Functional.linear.0.forward", "input"),
    ],
)
def test_the_cause_is_named(change, name, cause, task, tmp_path):
    found, rows = compare_calls(tmp_path, layers(**change), layers(), task=task, status=1)
    assert (found["origin"]["name"], found["origin"]["cause"]) == (name, cause)
    assert rows[-1]["Result"] == "warning"


@pytest.mark.parametrize("task", TASKS)
def test_cancellation_magnifies_rounding_without_an_alarm(task, tmp_path):
    def difference(x):
        return [
            ("Torch.mul", [X, 1.0], x),
            ("Tensor.__sub__", [x, X * np.float32(0.99999)], x - X * np.float32(0.99999)),
        ]

    found, rows = compare_calls(tmp_path, difference(np.nextafter(X, X * 2)), difference(X), task=task)
    assert found["origin"] is None
    assert float(rows[-1]["Relative L2 Error"]) > 1e-3


def test_unwritten_memory_is_no_origin_and_no_pass(tmp_path):
    def fill(garbage):
        half = garbage.copy()
        half[:8] = X[:8]
        return [("Torch.empty", [16, 32], garbage), ("Tensor.__setitem__", [garbage, X[:8]], half), *layers()]

    _, rows = compare_calls(tmp_path, fill(noise(4)), fill(noise(5) * np.float32("nan")))
    assert [row["Result"] for row in rows if "output" in row["NPU Name"]][:3] == ["not compared"] * 2 + [
        "pass"
    ]


def test_a_replaced_call_is_named_as_the_source_of_the_input(tmp_path):
    def net(op, active):
        return [(op, [X], active), ("Tensor.__add__", [active, X], active + X)]

    found, _ = compare_calls(tmp_path, net("Torch.tanh", np.tanh(X)), net("Torch.relu", X.clip(0)), status=1)
    assert "Torch.tanh.0.forward" in found["origin"]["hints"][0]
    assert "Torch.relu.0.forward" in found["origin"]["hints"][1]


def test_checksums_see_a_permutation_where_the_kernel_is_otherwise_exact(tmp_path):
    def net(second):
        return [("Torch.neg", [X], -X), ("Torch.neg", [W], second)]

    found, _ = compare_calls(tmp_path, net(-W[::-1]), net(-W), task="md5", status=1)
    assert found["origin"]["name"] == "Torch.neg.1.forward"


def test_checksums_of_two_devices_differ_harmlessly_unless_asked(tmp_path):
    found, rows = compare_calls(tmp_path, layers(scale=1 + 2e-7), layers(), task="md5")
    assert found["first_bit_difference"] == "Torch.tanh.0.forward"
    assert rows[4]["Result"] == "warning"
    assert compare_runs(tmp_path, "--tolerance", 0, status=1)[0]["origin"]["name"] == "Torch.tanh.0.forward"


@pytest.mark.parametrize("task", TASKS)
def test_the_passing_tolerance_is_the_least_that_passes(task, tmp_path):
    _, rows = compare_calls(tmp_path, layers(scale=1.01), layers(), task=task, status=1)
    (needed,) = [float(row["Passing Tolerance"]) for row in rows if row["Result"] == "error"]
    for key in ("", "float32=", "FP32=", "tanh=", "Torch.*.0="):
        compare_runs(tmp_path, "--tolerance", f"{key}{needed}")
        compare_runs(tmp_path, "--tolerance", f"{key}{needed * 0.99}", status=1)
    compare_runs(tmp_path, "--tolerance", "bfloat16=50%", "--tolerance", "linear=1", status=1)
    sides = tmp_path / "target", tmp_path / "golden"
    assert "'softmx' fits no" in npuscope("compare", *sides, "--tolerance", "softmx=1", status=1).stdout
    assert "relative error" in npuscope("compare", *sides, "--tolerance", "tanh", status=2).stderr


def test_a_pipeline_is_followed_against_the_order_of_ranks_and_positions(tmp_path):
    for side, scale in (("target", 1.5), ("golden", 1)):
        first = layers() + layers(scale=scale)
        sent = first[-1][2]
        write_dump(tmp_path / side, [*first, ("Distributed.send", [sent, 0], sent)], rank=1)
        write_dump(tmp_path / side, [("Distributed.recv", [None], sent, {"src": 1}), *layers(sent)], rank=0)
    found, _ = compare_runs(tmp_path, status=1)
    assert (found["origin"]["name"], found["origin"]["rank"], found["suspects"]) == (
        "Torch.tanh.1.forward",
        1,
        [],
    )


def test_a_collective_that_is_itself_wrong_is_blamed(tmp_path):
    for rank in range(2):
        write_dump(tmp_path / "target", [("Distributed.all_reduce", [X], X * 2 + rank)], rank=rank)
        write_dump(tmp_path / "golden", [("Distributed.all_reduce", [X], X * 2)], rank=rank)
    origin = compare_runs(tmp_path, status=1)[0]["origin"]
    assert (origin["name"], origin["rank"], origin["cause"]) == (
        "Distributed.all_reduce.0.forward",
        1,
        "operator",
    )


def test_the_output_does_not_depend_on_the_threads(tmp_path):
    made_up(tmp_path, "--fault", "scale", shared=["--ranks", 3, "--tensors"])
    assert compare_runs(tmp_path, "--threads", 1, status=1) == compare_runs(
        tmp_path, "--threads", 4, status=1
    )


def test_a_file_a_rank_a_step_or_a_run_may_be_given(tmp_path):
    name = made_up(tmp_path, "--fault", "scale", "--fault-rank", 1, shared=["--ranks", 2, "--steps", 2])
    for part in ("", "step1", "step1/rank1", "step1/rank1/dump.json"):
        for golden in (part, ""):
            found = answer("compare", tmp_path / "target" / part, tmp_path / "golden" / golden, status=1)
            assert (found["origin"]["name"], found["origin"]["rank"], found["losses"]) == (name, 1, [])
    assert answer("compare", tmp_path / "target", tmp_path / "golden", "--step", 0)["dumps"] == 2


@pytest.mark.parametrize("task", TASKS)
def test_masks_of_each_dtypes_lowest_value_are_one(task, tmp_path):
    def attention(dtype, scale=1):
        lowest = float(np.finfo(dtype).min)
        scores = np.where(X > -1, X, lowest).astype(dtype)
        weights = np.exp(scores) * scale
        return [
            ("Tensor.masked_fill", [X.astype(dtype), X <= -1, lowest], scores),
            ("Torch.exp", [scores], weights),
        ]

    compare_calls(tmp_path / "clean", attention(np.float16), attention(np.float32), task=task)
    found, _ = compare_calls(tmp_path, attention(np.float16, 1.1), attention(np.float32), task=task, status=1)
    assert found["origin"]["name"] == "Torch.exp.0.forward"
