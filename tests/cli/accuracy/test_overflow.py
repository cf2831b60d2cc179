"""Where the first NaN or infinity is born."""

import json

import numpy as np
import pytest

from support.dumps import noise, write_dump
from support.program import answer, npuscope, synth

X = noise(1)


def with_value(value, base=X):
    changed = base.copy()
    changed[0, 0] = value
    return changed


NAN, INF, MINUS_INF = (with_value(value) for value in (np.nan, np.inf, -np.inf))
MASK = with_value(-np.inf, X * 0)
LOWEST = with_value(-65504, X * 0).astype(np.float16)

HARMLESS = {
    "filled mask": [
        ("Tensor.masked_fill", [X, X > 0, -np.inf], MINUS_INF),
        ("Torch.mul", [MINUS_INF, 2], MINUS_INF * 2),
    ],
    "added mask": [("Torch.add", [X, MASK], MINUS_INF)],
    "module that makes a mask": [("Module.mask.Causal", [X], MASK)],
    "lowest value as a mask": [("Torch.add", [X.astype(np.float16), LOWEST], MINUS_INF.astype(np.float16))],
    "distance set to infinity": [("Tensor.fill_diagonal_", [X, np.inf], INF), ("Torch.sqrt", [INF], INF / 2)],
    "buffer": [
        ("Torch.empty", [16], NAN),
        ("Tensor.__setitem__", [NAN, X[0]], NAN),
        ("Tensor.copy_", [NAN, X], X),
    ],
    "float16 norm": [("Torch.mul", [X, 1e4], (X * 1e4).astype(np.float16))],
}


@pytest.mark.parametrize("case", HARMLESS)
def test_what_is_meant_is_no_overflow_and_hides_none(case, tmp_path):
    assert answer("overflow", write_dump(tmp_path / "clean", HARMLESS[case]))["origin"] is None
    for index, bad in enumerate((NAN, INF, MINUS_INF)):
        calls = [*HARMLESS[case], ("Torch.exp", [X], bad * 3), ("Torch.neg", [bad * 3], -bad)]
        found = answer("overflow", write_dump(tmp_path / str(index), calls), status=1)
        assert (found["origin"]["name"], found["origin"]["cause"]) == ("Torch.exp.0.forward", "operator")
        assert found["suspects"] == []


def test_a_row_that_is_all_masked_is_an_overflow(tmp_path):
    calls = [*HARMLESS["added mask"], ("Torch.softmax", [MINUS_INF], NAN)]
    assert (
        answer("overflow", write_dump(tmp_path, calls), status=1)["origin"]["name"]
        == "Torch.softmax.0.forward"
    )


def test_a_bad_weight_is_named_as_the_cause(tmp_path):
    origin = answer("overflow", write_dump(tmp_path, [("Functional.linear", [X, INF], NAN)]), status=1)[
        "origin"
    ]
    assert (origin["cause"], origin["causes"]) == ("weight", ["input.1"])


def test_it_is_followed_over_ranks_and_steps(tmp_path):
    options = ["--ranks", 12, "--steps", 2, "--fault", "overflow", "--fault-rank", 10, "--fault-layer", 2]
    name = synth("accuracy", tmp_path, *options)["fault"]
    found = answer("overflow", tmp_path, status=1)
    assert (found["origin"]["name"], found["origin"]["rank"], found["origin"]["step"]) == (name, 10, 1)
    assert found["suspects"] == []
    assert answer("overflow", tmp_path, "--step", 0)["origin"] is None


def test_groups_are_linked_by_their_members(tmp_path):
    def reduce(ranks, value, result):
        return (
            "Distributed.all_reduce",
            [value],
            result,
            {"group": {"type": "torch.ProcessGroup", "group_ranks": ranks}},
        )

    warm_up = [reduce([2, 3], X, X)] * 3
    write_dump(tmp_path, [reduce([0, 2], X, NAN), ("Torch.exp", [X], INF)], rank=0)
    write_dump(tmp_path, [*warm_up, reduce([2, 3], X, NAN), reduce([0, 2], NAN, NAN)], rank=2)
    write_dump(tmp_path, [*warm_up, ("Torch.log", [X], NAN), reduce([2, 3], NAN, NAN)], rank=3)
    origin = answer("overflow", tmp_path, status=1)["origin"]
    assert (origin["name"], origin["rank"]) == ("Torch.log.0.forward", 3)


def test_exchanges_that_would_deadlock_are_survived(tmp_path):
    for rank in range(2):
        calls = [("Distributed.irecv", [None, 1 - rank], X), ("Distributed.isend", [X, 1 - rank], None)]
        write_dump(tmp_path, [*calls, ("Torch.exp", [X], INF if rank else X)], rank=rank)
    assert answer("overflow", tmp_path, status=1)["origin"]["rank"] == 1


def test_the_devices_own_flag_counts(tmp_path):
    data = {"Torch.mm.0.forward": {"is_nan": False}, "Torch.mm.1.forward": {"is_nan": True}}
    (tmp_path / "dump.json").write_text(json.dumps({"task": "nan_check", "level": "L1", "data": data}))
    assert answer("overflow", tmp_path, status=1)["origin"]["name"] == "Torch.mm.1.forward"


def test_the_first_releases_overflow_check_is_read(tmp_path):
    file = write_dump(tmp_path, [("Tensor.mul_", [INF, 1e38], INF)], task="tensor") / "dump.json"
    dump = json.loads(file.read_text())
    dump["data"]["Tensor.mul_.0.forward"]["output"][0]["Max_except_inf_nan"] = 3.5
    file.write_text(json.dumps({"task": "overflow_check", "level": "L1", "data": dump["data"]}))
    assert answer("overflow", tmp_path, status=1)["origin"]["cause"] == "operator"


def test_a_dump_without_values_is_not_called_clean(tmp_path):
    (tmp_path / "dump.json").write_text(
        '{"task": "structure", "level": "mix", "data": {"Torch.mm.0.forward": {}}}'
    )
    assert "neither statistics nor tensors" in npuscope("overflow", tmp_path, status=2).stderr
