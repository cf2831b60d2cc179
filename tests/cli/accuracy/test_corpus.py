"""compare and overflow on dumps that msprobe wrote, against the planted faults and msprobe's own cells."""

import math

import pytest

from support.program import answer, corpus, read_csv

EPSILON = "Functional.layer_norm.2.forward"
LINEAR = "Functional.linear.6.forward"
GELU = "Functional.gelu.1.forward"
SOFTMAX = "Functional.softmax.1.forward"

CLEAN = [
    "clean_stats_mix",
    "clean_tensor_l1",
    "clean_bf16_stats_l1",
    "clean_bf16_vs_fp32_stats_l0",
    "clean_md5_l0",
]
ORIGINS = {
    "eps_stats_mix": (EPSILON, "argument"),
    "eps_tensor_l0": ("Module.blocks.1.ln1.LayerNorm.forward.0", "operator"),
    "bf16op_stats_l1": (LINEAR, "operator"),
    "bf16op_tensor_l1": (LINEAR, "operator"),
    "bf16op_md5_l1": (LINEAR, "operator"),
    "backward_stats_l1": ("Functional.gelu.1.backward", "operator"),
    "layout_tensor_mix": ("Torch.matmul.3.forward", "operator"),
    "layout_stats_l1": ("Tensor.__add__.3.forward", "operator"),
    "shift_stats_l1": (GELU, "operator"),
    "shift_tensor_l1": (GELU, "operator"),
    "overflow_stats_mix": (SOFTMAX, "operator"),
    "overflow_infmask_stats_l1": (SOFTMAX, "operator"),
    "ranks2_scale_stats_l1": (GELU, "operator"),
    "ranks2_inf_stats_l1": (LINEAR, "operator"),
    "v101_eps_stats_mix": (EPSILON, "argument"),
    "v101_eps_md5_l1": (EPSILON, "argument"),
    "v101_overflow_stats_l1": (LINEAR, "weight"),
    "v101_weight_tensor_l1": (LINEAR, "weight"),
}
OVERFLOWS = {
    "overflow_stats_mix": SOFTMAX,
    "overflow_infmask_stats_l1": SOFTMAX,
    "ranks2_inf_stats_l1": LINEAR,
    "v101_overflow_stats_l1": LINEAR,
}
OF_TODAY = [
    *(case for case in [*CLEAN, *ORIGINS] if not case.startswith("v101")),
    *(
        "odd_stats_l0",
        "odd_md5_l0",
        "odd_tensor_l0",
        "npy_cell_tensor_l0",
        "real_resnet_gpu",
        "real_pangu_ms_vs_pt",
    ),
]


def sides(case):
    return corpus(f"accuracy/{case}/target"), corpus(f"accuracy/{case}/golden")


def rows_of(case, folder, *options):
    answer("compare", *sides(case), "-o", folder, *options, status=(0, 1))
    return read_csv(folder / "compare.csv")


def same_cell(ours, theirs):
    if ours.strip() == theirs.strip():
        return True
    try:
        numbers = [float(cell.removesuffix("%")) for cell in (ours, theirs)]
    except ValueError:
        return False
    # msprobe drops the last digits of a statistic before it subtracts.
    return ours.endswith("%") == theirs.endswith("%") and math.isclose(*numbers, rel_tol=1e-5, abs_tol=1e-12)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("case", ORIGINS)
def test_the_planted_fault_is_the_origin_from_either_side(case, order):
    origin = answer("compare", *sides(case)[::order], status=1)["origin"]
    assert (origin["name"], origin["cause"], origin["step"]) == (*ORIGINS[case], 0)
    assert origin["file"].endswith("model.py")
    assert (origin["rank"] == 1) == case.startswith("ranks2")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("case", CLEAN)
def test_a_clean_pair_has_no_origin_and_every_row_passes(case, order):
    found = answer("compare", *sides(case)[::order])
    assert found["origin"] is None
    assert found["rows"]["pass"] == sum(found["rows"].values())
    assert bool(found["closest"]) == (case != "clean_md5_l0")


@pytest.mark.parametrize("case", [*CLEAN, *ORIGINS])
def test_overflow_blames_the_operator_and_never_the_mask(case):
    origin = answer("overflow", sides(case)[0], status=1 if case in OVERFLOWS else 0)["origin"]
    assert (origin and origin["name"]) == OVERFLOWS.get(case)
    if case == "ranks2_inf_stats_l1":
        assert origin["rank"] == 1


@pytest.mark.parametrize("case", OF_TODAY)
def test_the_cells_are_the_vendors(case, tmp_path):
    expected = read_csv(corpus(f"accuracy/{case}/expected/compare.csv"))
    rows = [row for row in rows_of(case, tmp_path) if row["Rank"] != "1"]
    assert list(rows[0])[: len(expected[0])] == list(expected[0])
    assert [row["NPU Name"] for row in rows] == [row["NPU Name"] for row in expected]
    shared = [(a, b) for a, b in zip(rows, expected, strict=True) if a["Bench Name"] == b["Bench Name"]]
    assert len(shared) > len(rows) / 8
    for ours, theirs in shared:
        for column in theirs.keys() - {"Result", "Err_message"}:
            assert same_cell(ours[column], theirs[column]), (
                ours["NPU Name"],
                column,
                ours[column],
                theirs[column],
            )
    assert all(row["Result"] == "not compared" for row in rows if row["Bench Name"] == "N/A")


def test_the_first_releases_tensors_give_its_metrics(tmp_path):
    case = "v101_weight_tensor_l1"
    rows = {row["Data_name"].split("'")[1]: row for row in rows_of(case, tmp_path)}
    expected = [
        row
        for row in read_csv(corpus(f"accuracy/{case}/expected/compare.csv"))
        if row["Cosine"] not in ("None", "unsupported")
    ]
    assert len(expected) > 50
    for theirs in expected:
        for column in ("MaxAbsErr", "One Thousandth Err Ratio", "NPU l2norm", "Bench mean"):
            assert same_cell(rows[theirs["Data_name"]][column], theirs[column]), (theirs["NPU Name"], column)


def test_inserted_calls_cost_only_themselves():
    found = answer("compare", *sides("shift_tensor_l1"), status=1)
    assert [call["name"] for call in found["unmatched"]] == [
        "Tensor.__mul__.0.forward",
        "Tensor.__add__.1.forward",
    ]
    assert all("model.py" in call["source"] for call in found["unmatched"])


def test_cells_pair_with_modules_and_dtypes_are_one(tmp_path):
    found = answer("compare", *sides("npy_cell_tensor_l0"), status=1)
    assert found["origin"]["name"] == "Cell.blocks.1.ln1.LayerNorm.forward.0"
    assert found["first_dtype_difference"] is None
    assert rows_of("npy_cell_tensor_l0", tmp_path)[0]["Result"] == "pass"


def test_a_layer_mapping_makes_the_vendors_pairs(tmp_path):
    case = "real_pangu_ms_vs_pt"
    rows = rows_of(case, tmp_path, "--layer-mapping", corpus(f"accuracy/{case}/layer_mapping.yaml"))
    expected = read_csv(corpus(f"accuracy/{case}/expected/compare_layer_mapping.csv"))
    pairs = {(row["NPU Name"], row["Bench Name"]) for row in expected if row["Bench Name"] != "N/A"}
    assert len(pairs) == 32
    assert pairs <= {(row["NPU Name"], row["Bench Name"]) for row in rows}


def test_a_data_mapping_makes_the_vendors_pairs(tmp_path):
    case = "real_pangu_ms_vs_pt"
    rows = rows_of(case, tmp_path, "--data-mapping", corpus(f"accuracy/{case}/expected/data_mapping.yaml"))
    expected = read_csv(corpus(f"accuracy/{case}/expected/compare_layer_mapping.csv"))
    assert [row["Bench Name"] for row in rows] == [row["Bench Name"] for row in expected]


def test_two_steps_of_a_real_run_part_at_both_batch_and_weight():
    origin = answer("compare", *sides("real_resnet_gpu"), status=1)["origin"]
    assert (origin["name"], origin["step"]) == ("Functional.conv2d.0.forward", 1)
    assert origin["causes"] == ["input.0", "input.1"]
