"""Rules on dumps that hold statistics alone."""

import numpy as np
import pytest

from support.npy_dumps import write_step
from support.program import answer

FIXED = "Op Type,Op Name,Task ID,Stream ID,Timestamp,IO,Slot,Data Size,Data Type,Shape"
COLUMNS = {
    "Max Value": np.max,
    "Min Value": np.min,
    "L2Norm Value": np.linalg.norm,
    "Avg Value": np.mean,
    "Zero Count": lambda values: np.sum(values == 0),
    "NaN Count": lambda values: np.sum(np.isnan(values)),
}
RULES = [
    "13",
    "0",
    "17",
    "17:zero_percentage_ge=30",
    "3:param=1",
    "7:param=1",
    "9:param=0.1",
    "11:param=0.1",
    "15:abs_mean_gt=0.01",
    "16:abs_mean_lt=1e-9",
    "21:range_start_inclusive=-1,range_end_inclusive=0,range_percentage_gt=45",
]


def made_up_tensors():
    random = np.random.default_rng(0)
    tensors = {"Default/Zero-op0": np.zeros(50), "Default/Nan-op0": np.array([1, np.nan])}
    tensors["Default/Inf-op0"] = np.array([1, -np.inf])
    for index in range(60):
        values = (random.normal(size=50) + random.choice([-5, 0, 5])) * 10.0 ** random.integers(-12, 3)
        tensors[f"Default/Add-op{index}"] = np.maximum(values, 0) if index % 3 == 0 else values
    return tensors


def write_statistics(root, tensors, columns):
    lines = [",".join([FIXED, *columns])]
    for time, (name, values) in enumerate(tensors.items(), 1):
        cells = "".join(f"{COLUMNS[column](values):.6g}," for column in columns)
        spelled = name.replace("/", "_")
        lines.append(f'Add,{spelled},0,0,{time},output,0,{values.nbytes},float64,"({values.size})",{cells}')
    folder = root / "rank_0/Net/0/0"
    folder.mkdir(parents=True)
    (folder / "statistic.csv").write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize("column_count", [3, 6])
def test_statistics_prove_only_true_hits_and_admit_what_they_leave_open(tmp_path, column_count):
    tensors = made_up_tensors()
    write_step(tmp_path / "elements", 0, tensors)
    write_statistics(tmp_path / "statistics", tensors, list(COLUMNS)[:column_count])
    for rule in RULES:
        truth = answer("watch", tmp_path / "elements", "--rule", rule, status=1)
        found = answer("watch", tmp_path / "statistics", "--rule", rule, status=(1, 3))
        true_values = {hit["name"]: hit["value"] for hit in truth["hits"]}
        for hit in found["hits"]:
            assert hit["name"] in true_values, rule
            assert not hit["exact"] or hit["value"] == pytest.approx(true_values[hit["name"]], rel=1e-4)
        undecided = truth["rules"][0]["checked"] - found["rules"][0]["checked"]
        assert len(truth["hits"]) - len(found["hits"]) <= undecided, rule
        assert undecided == 0 or found["losses"]
        if rule in ("13", "0", "17", "3:param=1", "7:param=1"):
            assert undecided == 0


def test_a_vanishing_gradient_shows_in_the_default_statistics(tmp_path):
    tensors = {
        "Gradients/Default/Add-op0": np.array([1e-11, -2e-11, 0]),
        "Gradients/Default/Add-op1": np.ones(3),
    }
    write_statistics(tmp_path, tensors, list(COLUMNS)[:3])
    [hit] = answer("watch", tmp_path, status=1)["hits"]
    assert (hit["rule"], hit["exact"]) == ("gradient_vanishing", False)
    assert 1e-11 <= hit["value"] <= 2e-11
