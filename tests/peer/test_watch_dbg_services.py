"""Every condition on real dumps, beside MindSpore's own checker."""

import json
import os
import subprocess

import pytest

from support.graph_dumps import REAL_DUMPS
from support.program import ROOT, answer

# The checker takes all parameters by position; None disables one.
WATCHPOINTS = [
    (0, {}),
    (1, {}),
    *((condition, {"param": 0.1}) for condition in range(3, 13)),
    (13, {}),
    (15, {"abs_mean_gt": 0.3, "max_gt": 1.5, "min_gt": None, "mean_gt": None}),
    (15, {"abs_mean_gt": None, "max_gt": None, "min_gt": 0.01, "mean_gt": 0.2}),
    (16, {"abs_mean_lt": 0.05, "max_lt": 0, "min_lt": -0.45, "mean_lt": -0.01}),
    (17, {"zero_percentage_ge": 30}),
    (18, {"abs_mean_update_ratio_gt": 0.01, "epsilon": 1e-9}),
    (19, {"abs_mean_update_ratio_lt": 0.01, "epsilon": 1e-9}),
    (20, {"rtol": 1e-2, "atol": 1e-8, "equal_nan": 0}),
    (
        21,
        {"range_start_inclusive": 0, "range_end_inclusive": 0.3, "range_percentage_lt": 10}
        | {"range_percentage_gt": 70, "max_min_lt": 0.01, "max_min_gt": 2},
    ),
]


def rule_text(condition, parameters):
    return f"{condition}:" + ",".join(
        f"{name}={value}" for name, value in parameters.items() if value is not None
    )


@pytest.mark.parametrize(
    "settings", [["--network", "conv", "--width", "8"], ["--fault", "nan"]], ids=["conv", "nan"]
)
def test_hits_values_and_error_codes_agree(tmp_path, settings):
    python = os.environ.get("NPUSCOPE_DBG_SERVICES_PYTHON")
    if not python:
        pytest.skip("set NPUSCOPE_DBG_SERVICES_PYTHON to the Python of MindSpore 2.0 to 2.2")
    dump = tmp_path / "dump"
    subprocess.run([python, REAL_DUMPS / "make_dump.py", dump, *settings], check=True, cwd=tmp_path)
    everything = answer("watch", dump, "--rule", "0", "--rule", "3:param=-inf", status=1)["hits"]
    # The checker does not look into the folder of constants.
    nodes = sorted({hit["name"] for hit in everything if "data-" not in hit["name"]})
    for io in ("output", "input"):
        watchpoints = [
            {"condition": condition, "parameters": parameters, "nodes": nodes, "is_output": io == "output"}
            for condition, parameters in WATCHPOINTS
        ]
        (tmp_path / "asked.json").write_text(json.dumps(watchpoints))
        command = [python, ROOT / "bench/watch_peers.py", "dbg_services", dump, tmp_path / "asked.json"]
        theirs = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        assert len(theirs) > 100
        for number, (condition, parameters) in enumerate(WATCHPOINTS):
            rule = rule_text(condition, parameters)
            ours = answer("watch", dump, "--rule", rule, "--io", io, status=(0, 1, 3))
            # The checker is silent where the previous step holds NaN; we say that we could not check.
            unchecked = [row for row in ours["unchecked"] if "is not finite" not in row["reason"]]
            found = {
                (row["step"], row["name"], row["slot"]): row
                for row in ours["hits"] + unchecked
                if row["name"] in nodes
            }
            expected = {
                (row["step"], row["name"], row["slot"]): row for row in theirs if row["watchpoint"] == number
            }
            assert found.keys() == expected.keys(), (rule, io)
            for key, row in expected.items():
                assert found[key].get("error_code", 0) == row["error_code"], (rule, key)
                if row["values"] and condition != 20:
                    assert found[key]["value"] == pytest.approx(row["values"][0], rel=1e-9, abs=1e-15), (
                        rule,
                        key,
                    )
