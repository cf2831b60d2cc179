import csv

import openpyxl
import pytest

from support.program import answer, corpus, npuscope, synth
from support.small_profiles import collective, kernel, matmul, write_gpu_trace, write_profile

STEP = [matmul(8000), kernel("Add", 1000), collective(1000)]


def changes(rows, key, column="change_ms"):
    return {row[key]: row[column] for row in rows if row[column] != 0}


def vendor_sheet(case, name):
    with corpus(f"training/{case}/expected/compare/{name}.csv").open() as file:
        return list(csv.reader(file))[1:]


def test_changes_are_ranked_at_every_level(tmp_path):
    slower = [matmul(8500), kernel("Cast", 2000, gap=300), collective(1100)]
    diff = answer("diff", write_profile(tmp_path / "a", STEP), write_profile(tmp_path / "b", slower))
    assert (diff["base_ms"], diff["new_ms"], diff["change_percent"]) == pytest.approx((10, 11.9, 19))
    expected = {"computing": 1.5, "free": 0.3, "exposed_communication": 0.1, "total": 1.9}
    assert list(changes(diff["overall"], "name").items()) == list(expected.items())
    assert list(changes(diff["op_types"], "type").items()) == [("Cast", 2), ("Add", -1), ("MatMulV3", 0.5)]
    assert diff["op_types"][0]["change_percent"] is None
    assert diff["shapes"][2]["input_shapes"] == "4096,4096;4096,4096"
    assert changes(diff["communication"], "kind") == {"all_reduce": 0.1}


@pytest.mark.parametrize(("limit", "status"), [(0, 1), (9.9, 1), (10, 0), (50, 0)])
def test_fail_above(tmp_path, limit, status):
    base = write_profile(tmp_path / "a", STEP)
    slower = write_profile(tmp_path / "b", [*STEP, matmul(1000)])
    assert answer("diff", base, slower, "--fail-above", limit, status=status)["failed"] == bool(status)
    npuscope("diff", slower, base, "--fail-above", limit)


def test_runs_with_different_numbers_of_steps_compare_a_mean_step(tmp_path):
    synth("training", tmp_path / "a", "--steps", 1)
    synth("training", tmp_path / "b", "--steps", 4, "--no-step-marks", "--level", 0)
    diff = answer("diff", tmp_path / "a", tmp_path / "b", "--fail-above", 1)
    assert diff["new"]["steps"] == 4
    assert all(row["base_calls"] == row["new_calls"] for row in diff["op_types"])
    assert "shapes" not in diff
    assert any("shapes" in note for note in diff["notes"])


def test_a_longer_pause_between_steps_is_a_regression(tmp_path):
    base = write_profile(tmp_path / "a", STEP, STEP)
    paused = write_profile(tmp_path / "b", STEP, [matmul(8000, gap=5000), *STEP[1:]])
    diff = answer("diff", base, paused, "--fail-above", 10, status=1)
    assert changes(diff["overall"], "name") == {"between_steps": 5, "total": 5}
    assert answer("diff", paused, "--base-step", 2, "--new-step", 1)["change_ms"] == 0


def test_parts_and_memory(tmp_path):
    synth("training", tmp_path / "a", "--memory")
    synth("training", tmp_path / "b", "--memory", "--recompute", "full")
    diff = answer("diff", tmp_path / "a", tmp_path / "b")
    assert diff["parts"][0]["part"] == "backward"
    assert diff["parts"][0]["change_ms"] == pytest.approx(diff["change_ms"], rel=0.05)
    assert changes(diff["memory"], "name", "change_mb")["peak_allocated"] < 0


def test_two_ranks_of_one_job(tmp_path):
    synth("training", tmp_path, "--dp", 2, "--slow-rank", 1)
    diff = answer("diff", tmp_path, "--base-rank", 0, "--new-rank", 1)
    assert diff["op_kinds"][0]["change_percent"] == pytest.approx(50, abs=2)
    assert diff["communication_waits"][0]["change_ms"] < 0


def test_a_gpu_against_an_npu(tmp_path):
    kernels = [("aten::mm", "ampere_sgemm", 0, 5000), ("aten::add", "vectorized_elementwise", 5000, 1000)]
    gpu = write_gpu_trace(tmp_path / "gpu.json", kernels)
    diff = answer("diff", gpu, write_profile(tmp_path / "npu", STEP))
    assert (diff["base"]["device"], diff["new"]["device"]) == ("gpu", "npu")
    assert changes(diff["op_kinds"], "kind") == {"matmul": 3}
    assert changes(diff["communication"], "kind") == {"all_reduce": 1}


@pytest.mark.parametrize("case", ["alexnet-ddp-text-level1", "alexnet-ddp-db-level1"])
def test_equals_the_vendors_comparison(case):
    diff = answer("diff", corpus(f"training/{case}"), "--base-rank", 0, "--new-rank", 1, "--host")

    def both(table, key):
        return {key(row): (row["base_ms"], row["new_ms"]) for row in diff[table]}

    overall = both("overall", lambda row: row["name"])
    vendor = {row[0]: (float(row[1]), float(row[4])) for row in vendor_sheet(case, "OverallMetrics")}
    assert overall["computing"] == pytest.approx(vendor["Computing Time"], abs=0.02)
    assert overall["exposed_communication"] == pytest.approx(vendor["Uncovered Communication Time"], abs=0.02)

    shapes = both("shapes", lambda row: (row["type"], row["input_shapes"]))
    for row in vendor_sheet(case, "KernelCompare"):
        if not row[1].startswith("hcom"):
            expected = (float(row[3]) / 1000, float(row[8]) / 1000)
            assert shapes[row[1], row[2].strip('"').replace("N/A", "")] == pytest.approx(expected, abs=1e-4)

    calls = both("host_calls", lambda row: row["call"])
    for row in vendor_sheet(case, "ApiCompare"):
        if row[1].startswith("aten::"):
            assert calls[row[1]] == pytest.approx((float(row[3]), float(row[7])), abs=0.011), row[1]


def test_two_real_steps():
    diff = answer("diff", corpus("training/mlp-five-steps"), "--base-step", 3, "--new-step", 7)
    expected = {
        row[1]: (float(row[3]), float(row[8])) for row in vendor_sheet("mlp-five-steps", "KernelCompare")
    }
    for row in diff["op_types"]:
        assert (row["base_ms"] * 1000, row["new_ms"] * 1000) == pytest.approx(
            expected.pop(row["type"]), abs=0.06
        )
    assert not expected


def test_a_raw_capture_equals_the_vendors_export_of_it():
    case = corpus("capture/910b-qwen-inference")
    diff = answer("diff", next(case.glob("*_ascend_pt")), case / "expected/ASCEND_PROFILER_OUTPUT")
    assert abs(diff["change_percent"]) < 0.01
    assert all(row["base_calls"] == row["new_calls"] for row in diff["op_types"])


def test_a_pruned_rank_does_not_skew_the_means():
    qwen = corpus("training/qwen3-0.6b-pp2-dp2")
    diff = answer("diff", qwen, qwen, "--fail-above", 0)
    assert len(diff["ranks"]) == 4
    assert changes(diff["op_kinds"], "kind", "base_ms")["matmul"] == pytest.approx(
        (58.023 + 121.234) / 2, abs=0.01
    )


def test_workbook(tmp_path):
    odd = write_profile(tmp_path / "b", [kernel("=1+1", 50_000)])
    npuscope("diff", write_profile(tmp_path / "a", STEP), odd, "-o", tmp_path / "diff.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "diff.xlsx")["op_types"]["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give a second profile"),
        (["--base-step", 1, "--new-step", 9], "has no step 9"),
        ([".", "--fail-above", -1], "0 or more"),
        ([".", "-o", "kernel_details.csv"], "must end in .xlsx"),
        (["missing"], "missing"),
    ],
)
def test_mistakes_are_named(tmp_path, options, message):
    write_profile(tmp_path, STEP)
    assert message in npuscope("diff", ".", *options, status=2, cwd=tmp_path).stderr


def test_a_cut_row_is_a_loss_but_a_regression_wins(tmp_path):
    base = write_profile(tmp_path / "a", STEP)
    table = next(write_profile(tmp_path / "b", STEP * 2).rglob("kernel_details.csv"))
    table.write_bytes(table.read_bytes()[:-60])
    assert len(answer("diff", base, tmp_path / "b", status=3)["losses"]) == 1
    npuscope("diff", base, tmp_path / "b", "--fail-above", 5, status=1)
