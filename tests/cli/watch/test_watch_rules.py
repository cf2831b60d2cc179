import numpy as np
import pytest

from support.npy_dumps import write_history, write_step
from support.program import answer, npuscope, read_csv

NAN, INF = float("nan"), float("inf")
VALUES = np.array([-3, 0, 0, 1, 7], np.float32)


def hits(dump, *arguments, status=1):
    return answer("watch", dump, *arguments, status=status)["hits"]


def names(found):
    return [hit["name"].removeprefix("Default_") for hit in found]


@pytest.fixture
def dump(tmp_path):
    return tmp_path / "dump"


@pytest.mark.parametrize(
    ("rule", "value", "sign"),
    [
        ("3:param", 7, -1),
        ("4:param", 7, 1),
        ("5:param", -3, -1),
        ("min_lt:param", -3, 1),
        ("7:param", 10, -1),
        ("8:param", 10, 1),
        ("9:param", 1, -1),
        ("MEAN_LT:param", 1, 1),
        ("11:param", np.sqrt(13.5), -1),
        ("12:param", np.sqrt(13.5), 1),
        ("14:max_gt", 7, -1),
        ("tensor_too_large:abs_mean_gt", 2.2, -1),
        ("TensorTooLargeCondition:min_gt", -3, -1),
        ("tensor_too_small:abs_mean_lt", 2.2, 1),
        ("16:mean_lt", 1, 1),
        ("tensor_range:max_min_gt", 10, -1),
        ("21:range_start_inclusive=0,range_end_inclusive=1,range_percentage_gt", 60, -1),
        ("21:range_start_inclusive=-inf,range_end_inclusive=-3,range_percentage_lt", 20, 1),
    ],
)
def test_a_threshold_is_strict_and_gives_its_quantity(dump, rule, value, sign):
    write_step(dump, 0, {"Default/Add-op0": VALUES})
    [hit] = hits(dump, "--rule", f"{rule}={value + sign * 1e-9}")
    assert hit["value"] == pytest.approx(value, rel=1e-14)
    assert hits(dump, "--rule", f"{rule}={value}", status=0) == []


def test_any_threshold_is_enough_and_zero_percentage_is_inclusive(dump):
    write_step(dump, 0, {"Default/Add-op0": VALUES})
    [hit] = hits(dump, "--rule", "tensor_too_large:max_gt=9, mean_gt=0.5, min_gt=-4")
    assert hit["reason"] == "min -3 > -4; mean 1 > 0.5"
    assert hits(dump, "--rule", "tensor_all_zero:zero_percentage_ge=40")[0]["value"] == 40


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_nan_and_infinity_hit_their_rules_and_rule_out_the_others(dump, dtype):
    odd = {"Default/A-op0": [1, NAN], "Default/B-op0": [1, -INF], "Default/C-op0": [INF, NAN]}
    write_step(dump, 0, {name: np.array(values, dtype) for name, values in odd.items()})
    assert names(hits(dump, "--rule", "0")) == ["A-op0", "C-op0"]
    assert names(hits(dump, "--rule", "1")) == ["B-op0", "C-op0"]
    assert [hit["value"] for hit in hits(dump, "--rule", "tensor_overflow")] == [1, 1, 2]
    result = answer("watch", dump, "--rule", "max_gt:param=0", status=3)
    assert [check["error_code"] for check in result["unchecked"]] == [1, 2, 3]
    assert result["losses"][0]["kind"] == "unchecked_rule"


def test_change_rules(dump):
    write_step(
        dump, 0, {"a.weight": [1, -3], "b.weight": [1, 1], "c.weight": [1, 1], "moments.a.weight": [1]}
    )
    write_step(
        dump, 1, {"a.weight": [2, -1], "b.weight": [1, 1], "c.weight": [1, 1.0001], "moments.a.weight": [9]}
    )
    [hit] = hits(dump, "--rule", "weight_change_too_large")
    assert (hit["name"], hit["step"], hit["value"]) == ("a.weight", 1, pytest.approx(1.5 / (2 + 1e-9)))
    assert hits(dump, "--rule", "weight_change_too_large:epsilon=1")[0]["value"] == 0.5
    assert names(hits(dump, "--rule", "18")) == ["a.weight", "moments.a.weight"]
    assert names(hits(dump, "--rule", "weight_change_too_small")) == ["b.weight", "c.weight"]
    assert names(hits(dump, "--rule", "weight_not_changed")) == ["b.weight"]
    assert names(hits(dump, "--rule", "weight_not_changed:rtol=1e-3")) == ["b.weight", "c.weight"]
    assert names(hits(dump, "--rule", "20:rtol=0,atol=2")) == ["a.weight", "b.weight", "c.weight"]


def test_equal_nan(dump):
    for step in (0, 1):
        write_step(dump, step, {"a.weight": [1, NAN]})
    assert hits(dump, "--rule", "20", status=3) == []
    assert len(hits(dump, "--rule", "20:equal_nan=true")) == 1


def test_the_previous_step_comes_from_the_run_history(dump):
    for step in (0, 2, 3):
        write_step(dump, step, {"a.weight": [10.0**step]})
    assert [hit["step"] for hit in hits(dump, "--rule", "18")] == [2, 3]
    write_history(dump, [0, 1, 2, 3])
    assert [hit["step"] for hit in hits(dump, "--rule", "18")] == [3]
    assert answer("watch", dump, "--rule", "18", "--step", 2, status=3)["unchecked"][0]["error_code"] == 4


def test_a_change_of_shape_is_reported(dump):
    write_step(dump, 0, {"a.weight": [1, 2]})
    write_step(dump, 1, {"a.weight": [1, 2, 3]})
    assert "another shape" in answer("watch", dump, "--rule", "18", status=3)["unchecked"][1]["reason"]


def test_the_recommended_set(dump):
    healthy = {
        "Default/Tanh-op0": [0.5, 1],
        "Default/Sigmoid-op0": [0.5, 0],
        "Default/ReLU-op0": [0, 1],
        "Default/Mul-op0": [1, 2],
        "Gradients/Default/Mul-op1": [1e-8, 0],
        "fc.weight": [1, 1],
    }
    sick = dict(zip(healthy, [[-1, 1], [1, 0], [0, 0], [INF, 2], [1e-10, 0], [3, 3]], strict=True))
    write_step(dump, 0, {**healthy, "fc.bias": [0, 0]})
    write_step(dump, 1, healthy)
    write_step(dump, 2, sick)
    assert hits(dump, "--step", 1, status=0) == []
    found = hits(dump)
    assert list(zip(names(found), (hit["rule"] for hit in found), strict=True)) == [
        ("fc.bias", "tensor_all_zero"),
        ("fc.bias", "weight_initialization"),
        ("Tanh-op0", "activation_range"),
        ("Sigmoid-op0", "activation_range"),
        ("ReLU-op0", "tensor_all_zero"),
        ("ReLU-op0", "activation_range"),
        ("Mul-op0", "tensor_overflow"),
        ("Gradients_Default_Mul-op1", "gradient_vanishing"),
        ("fc.weight", "weight_change_too_large"),
    ]
    assert "First overflow: Default_Mul-op0.output.0 in step 2" in npuscope("watch", dump, status=1).stdout


def test_nodes_steps_and_ranks_can_be_chosen(dump, tmp_path):
    nodes = ["Default/fc1/Add-op4", "Default/fc10/Add-op40", "Default/fc1/BiasAdd-op4"]
    for rank in (0, 1):
        for step in (0, 1):
            write_step(dump, step, dict.fromkeys(nodes, [NAN]), rank)
    in_order = [(hit["step"], hit["rank"]) for hit in hits(dump, "--node", "Add-op4")]
    assert in_order == [(0, 0), (0, 1), (1, 0), (1, 1)]
    one = ["--step", 1, "--rank", 1]
    assert names(hits(dump, *one, "--node", "FC1")) == ["fc1_Add-op4", "fc1_BiasAdd-op4"]
    assert names(hits(dump, *one, "--node", nodes[1])) == ["fc10_Add-op40"]
    assert "'conv'" in npuscope("watch", dump, "--node", "conv", status=2).stderr
    assert "it has 0, 1" in npuscope("watch", dump, "--step", 5, status=2).stderr
    npuscope("watch", dump, "-o", tmp_path / "hits.csv", status=1)
    assert len(read_csv(tmp_path / "hits.csv")) == 12
    assert "into the input" in npuscope("watch", dump, "-o", dump / "hits.csv", status=2).stderr
    outputs = {npuscope("watch", dump, "--json", "--threads", count, status=1).stdout for count in (1, 4)}
    assert len(outputs) == 1


def test_a_cut_tensor_is_a_loss_and_never_zeros(dump):
    cut, _ = write_step(dump, 0, {"Default/A-op0": np.zeros(100), "Default/B-op0": [1]})
    cut.write_bytes(cut.read_bytes()[:-8])
    result = answer("watch", dump, status=3)
    assert result["hits"] == [] and result["losses"]


def test_a_rule_without_a_tensor_to_watch_does_not_pass(dump):
    write_step(dump, 0, {"Default/A-op0": [1]})
    for rule in ("weight_overflow", "operator_overflow"):
        assert answer("watch", dump, "--rule", rule, status=3)["losses"][0]["kind"] == "unchecked_rule"


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("22", "there is no rule"),
        ("tensor_too_large", "needs a threshold"),
        ("tensor_too_large:max_lt=1", "it takes abs_mean_gt=VALUE"),
        ("tensor_overflow:param=1", "takes no parameters"),
        ("3:param=x", "needs a number"),
        ("3:param=1,param=2", "twice"),
        ("17:zero_percentage_ge=101", "from 0 to 100"),
        ("16:abs_mean_lt=-1", "0 or more"),
        ("21:max_min_lt=0", "above 0"),
        ("21:range_percentage_lt=5,range_start_inclusive=0", "range_end_inclusive"),
    ],
)
def test_a_bad_rule_is_explained(tmp_path, rule, message):
    assert message in npuscope("watch", tmp_path, "--rule", rule, status=2).stderr
