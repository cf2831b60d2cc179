"""Which calls and values are paired."""

import random

import pytest

from support.dumps import compare_calls, compare_runs, noise, write_dump
from support.program import npuscope

X, Y = noise(1), noise(2, (4, 8))


def partners(rows):
    return {row["NPU Name"]: row["Bench Name"] for row in rows}


def mapping(folder, text):
    (folder / "mapping.yaml").write_text(text)
    return folder / "mapping.yaml"


@pytest.mark.parametrize("seed", range(3))
def test_calls_missing_from_either_run_cost_only_themselves(seed, tmp_path):
    choices = random.Random(seed)
    ops = ["Torch.mul", "Torch.exp", "Torch.add"]
    calls = [(ops[index % 3], [noise(index, (4, 4))], noise(index + 1, (4, 4))) for index in range(600)]
    lacking = choices.sample(range(600), 80)
    target = [call for index, call in enumerate(calls) if index not in lacking[:40]]
    golden = [call for index, call in enumerate(calls) if index not in lacking[40:]]
    found, _ = compare_calls(tmp_path, target, golden)
    assert found["entries"] == {"paired": 520, "only_in_target": 40, "only_in_golden": 40}


def test_modules_that_ran_in_another_order_or_in_a_wrapper_are_paired(tmp_path):
    query, key = ("q.Linear", [X], X * 2), ("k.Linear", [X], X * 3)
    target = [(f"Module.module.{op}", *rest) for op, *rest in (query, key)]
    golden = [(f"Module.{op}", *rest) for op, *rest in (key, query)]
    assert compare_calls(tmp_path, target, golden)[0]["entries"]["paired"] == 2


def test_fuzzy_matching_ignores_prefixes_and_classes(tmp_path):
    shared = ("Torch.neg", [X], -X)
    target = [shared, ("Tensor.__add__", [X, X], X + X), ("Module.norm.FusedNorm", [Y], Y)]
    golden = [shared, ("Torch.add", [X, X], X + X), ("Module.norm.LayerNorm", [Y], Y)]
    assert compare_calls(tmp_path, target, golden)[0]["entries"]["paired"] == 1
    assert compare_runs(tmp_path, "--fuzzy")[0]["entries"]["paired"] == 3


def test_a_cell_mapping_renames_whole_names_and_parts(tmp_path):
    write_dump(
        tmp_path / "target", [("Cell.fc.Dense", [X], X), ("Cell.net.0.ReLU", [Y], Y)], framework="mindspore"
    )
    write_dump(tmp_path / "golden", [("Module.head.Linear", [X], X), ("Module.body.0.ReLU", [Y], Y)])
    file = mapping(tmp_path, "fc.Dense: head.Linear\nnet: body\n")
    assert compare_runs(tmp_path, "--cell-mapping", file)[0]["entries"]["paired"] == 2


@pytest.mark.parametrize("outputs", ["output", "outputs"])
def test_an_api_mapping_reorders_arguments(outputs, tmp_path):
    write_dump(
        tmp_path / "target", [("Functional.dense", [Y, X, 1], X), ("Mint.abs", [X], X)], framework="mindspore"
    )
    write_dump(tmp_path / "golden", [("Functional.linear", [X, Y, 2], X), ("Torch.abs", [X], X)])
    text = "- ms_api: Functional.dense\n  pt_api: Functional.linear\n  ms_args: [0, 1]\n  pt_args: [1, 0]\n"
    file = mapping(tmp_path, f"{text}  ms_{outputs}: [0]\n  pt_{outputs}: [0]\n")
    assert list(partners(compare_runs(tmp_path, "--api-mapping", file)[1]).values()) == [
        "Functional.linear.0.forward.input.1",
        "Functional.linear.0.forward.input.0",
        "N/A",
        "Functional.linear.0.forward.output.0",
        "Torch.abs.0.forward.input.0",
        "Torch.abs.0.forward.output.0",
    ]


def test_a_data_mapping_pairs_whole_entries(tmp_path):
    file = mapping(tmp_path, "NPU.npu_gelu.0.forward: Functional.gelu.0.forward\n")
    found, _ = compare_calls(
        tmp_path, [("NPU.npu_gelu", [X], X * 2)], [("Functional.gelu", [X], X)], "-dm", file, status=1
    )
    assert found["origin"]["golden_name"] == "Functional.gelu.0.forward"


@pytest.mark.parametrize("flag", ["-dm", "-cm", "-am", "-lm"])
@pytest.mark.parametrize("text", ["just text", "a: [b", "- [1]\n- 2", pytest.param("[" * 100_000, id="deep")])
def test_a_wrong_mapping_is_refused_with_its_form(flag, text, tmp_path):
    dump = write_dump(tmp_path / "run", [("Torch.neg", [X], -X)])
    message = npuscope("compare", dump, dump, flag, mapping(tmp_path, text), status=2).stderr
    assert "mapping.yaml: line" in message
    assert "; write " in message


def test_like_calls_under_noise_are_told_apart_by_their_weights(tmp_path):
    def projections(x, seeds):
        return [("Functional.linear", [x, noise(seed)], x @ noise(seed).T) for seed in seeds]

    found, _ = compare_calls(
        tmp_path, projections(X * 1.01, [5, 7]), projections(X, [5, 6, 7]), "--tolerance", 0.1
    )
    assert [call["name"] for call in found["unmatched"]] == ["Functional.linear.1.forward"]
