"""The results that MindSpore's own checker recorded, and msprobe's dumps."""

import json

import pytest

from support.program import answer, corpus


def hits(dump, *arguments, status=1):
    return answer("watch", corpus(dump), *arguments, status=status)["hits"]


def test_recorded_watchpoints():
    dump = "graph-dump/backend-goldens/watchpoints"
    found = hits(dump, "--rule", "6:param=0", "--step", 2, "--io", "input")
    found += hits(dump, "--rule", "18:abs_mean_update_ratio_gt=0", "--step", 3)
    recorded = json.loads(corpus("graph-dump/backend-goldens/expected/watchpoints_expected.json").read_text())
    for hit, [expected] in zip(found, (entry.values() for entry in recorded), strict=True):
        assert expected["name"].endswith("/" + hit["name"])
        assert (hit["slot"], hit["condition"]) == (expected["slot"], expected["condition"])
        assert hit["value"] == pytest.approx(
            expected["parameter"][0]["parameter0"]["actual_value"], rel=1e-12
        )
    [hit] = hits(
        dump, "--rule", "3:param=0", "--step", 0, "--node", "Default/Cast-op4", "--node", "Cast-op40"
    )
    assert hit["name"] == "Cast-op40"
    assert hits(dump, "--rule", "3:param=0", "--step", 0, "--node", "Cast-op4", status=0) == []


def test_recorded_watchpoints_on_raw_files():
    dump = "graph-dump/alexnet-gpu-bin/sync_trans_false"
    [hit] = hits(dump, "--rule", "6:param=0", "--node", "Conv2D-op308")
    assert (hit["step"], hit["value"]) == (2, -2)
    assert hits(dump, "--rule", "6:param=-1000", "--node", "Conv2D-op308", status=0) == []
    [hit] = hits(dump, "--rule", "18:abs_mean_update_ratio_gt=0", "--node", "fc3.bias")
    assert (hit["name"], hit["step"]) == ("fc3.bias", 3)
    assert hit["value"] == pytest.approx(1.793662034335766e-35, rel=1e-12, abs=0)


def test_recorded_operator_overflow():
    [hit] = hits("graph-dump/async-add-overflow", "--rule", "operator_overflow")
    assert (hit["name"], hit["slot"], hit["step"], hit["condition"]) == ("Default/Add-op0", 0, 0, 2)


def test_real_statistics():
    found = hits("graph-dump/statistic-2024/statistic.csv", "--rule", "max_gt:param=3", "--io", "output")
    assert [(hit["name"], hit["value"]) for hit in found] == [("Default_Add-op0", 4)]


def test_an_msprobe_overflow_is_found_with_its_source_line():
    first = hits("accuracy/overflow_stats_mix/target", "--rule", "tensor_overflow")[0]
    assert first["tensor"] == "Functional.softmax.1.forward.output.0"
    assert first["source"].endswith("model.py:18")
    at_line = hits("accuracy/overflow_stats_mix/target", "--rule", "13", "--source", "model.py:19")
    assert {hit["source"] for hit in at_line} == {"/data/run/src/model.py:19"}


def test_msprobe_tensors_have_categories():
    dump = "accuracy/eps_tensor_l0/target"
    assert {hit["io"] for hit in hits(dump, "--rule", "weight_too_large:max_gt=0")} == {"parameters"}
    activations = hits("accuracy/clean_tensor_l1/target", "--rule", "3:param=0", "--category", "activation")
    assert {hit["name"].split(".")[1] for hit in activations} == {"softmax", "gelu"}
    gradients = hits("accuracy/clean_tensor_l1/target", "--rule", "gradient_too_large:abs_mean_gt=0")
    assert all(hit["name"].endswith("backward") for hit in gradients)
