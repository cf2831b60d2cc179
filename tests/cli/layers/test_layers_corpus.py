"""`layers` on real profiles, and on rewritten copies of them."""

import csv
import json

import pytest

from support.program import answer, corpus, npuscope, read_csv

QWEN = "training/qwen3-0.6b-pp2-dp2"
GPT = "training/gpt-layernorm-tp8-forward"
KERNELS = "ASCEND_PROFILER_OUTPUT/kernel_details.csv"
DIMENSIONS = ["hidden", "ffn", "heads", "head_dim", "sequence", "vocabulary", "micro_batch_size", "tp"]


def expected(case, name="truth.json"):
    return json.loads(corpus(f"{case}/expected/{name}").read_text())


def assert_same_parts(found, truth):
    assert [part["part"] for part in found] == [part["part"] for part in truth]
    for part, true_part in zip(found, truth, strict=True):
        for key, value in true_part.items():
            assert part[key] == pytest.approx(value, abs=0.011), (true_part, key)


def assert_rows_covered(rank, rows):
    starts = [part["first_row"] for part in rank["parts"]]
    ends = [part["last_row"] + 1 for part in rank["parts"]]
    assert [*starts, rows] == [0, *ends]
    assert all(start < end for start, end in zip(starts, ends, strict=True))


def qwen_rows(rank=0):
    return read_csv(corpus(f"{QWEN}/rank_{rank}_ascend_pt/{KERNELS}"))


def layers_of(folder, rows):
    path = folder / "kernel_details.csv"
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        for index, row in enumerate(rows):
            writer.writerow(row | {"Start Time(us)": f"{1_700_000_000_000_000 + 200_003 * index}.125"})
    rank = answer("layers", path)["ranks"][0]
    assert_rows_covered(rank, len(rows))
    return rank


def test_qwen3_matches_its_labels():
    found, truth = answer("layers", corpus(QWEN)), expected(QWEN)
    assert found["layers"] == truth["layers"]
    for name in [*DIMENSIONS, "kv_heads", "pp", "dp"]:
        assert found["model"][name] == truth[name]
    assert [rank["rank"] for rank in found["ranks"]] == [0, 2]
    for rank, true_rank in zip(found["ranks"], truth["ranks"].values(), strict=True):
        assert (rank["layers"], rank["micro_batches"], rank["norms_per_layer"]) == (14, 2, 4)
        for key in ["stage", "schedule", "rows", "matmul_us", "peak_allocated_mb"]:
            assert rank[key] == pytest.approx(true_rank[key])
        assert rank["mc2_us"] == rank["matmul_us"]
        assert_same_parts(rank["parts"], true_rank["parts"])


def test_qwen3_bubble_groups_and_memory():
    first, last = answer("layers", corpus(QWEN))["ranks"]
    assert first["bubble_us"] == pytest.approx(313877.8)
    assert first["parameters"] == 375_815_680
    assert [group["role"] for group in first["groups"]] == ["pp", "dp_cp", "embd", "mp", "default_group"]
    assert max(last["part_totals"], key=lambda part: part["peak_mb"])["part"] == "loss"
    step = first["steps"][0]
    assert step["compute_us"] + step["exposed_us"] + step["idle_us"] == pytest.approx(step["step_us"])


def test_norm_rows_are_those_of_the_norm_kernels():
    rank = answer("layers", corpus(QWEN), "--rank", 2)["ranks"][0]
    types = [row["Type"] for row in qwen_rows(2)]
    assert rank["forward_norm_rows"] == [row for row, name in enumerate(types) if name == "RmsNorm"]
    assert rank["backward_norm_rows"] == [row for row, name in enumerate(types) if name == "RmsNormGrad"]


def test_forward_only_gpt_with_a_second_stream():
    found, truth = answer("layers", corpus(GPT)), expected(GPT)
    rank = found["ranks"][0]
    assert (rank["layers"], rank["micro_batches"]) == (2, 1)
    assert (rank["forward_norm_rows"], rank["backward_norm_rows"]) == (truth["norm_rows"], [])
    assert rank["matmul_us"] == pytest.approx(truth["matmul_us"])
    assert_same_parts(rank["parts"], truth["parts"])
    assert [found["model"][name] for name in DIMENSIONS] == [truth[name] for name in DIMENSIONS]


@pytest.mark.parametrize(
    "path", ["worker_82442_20260603141612661_ascend_pt", "expected/ASCEND_PROFILER_OUTPUT/kernel_details.csv"]
)
def test_inference_at_level_0_with_unfused_norms(path):
    found = answer("layers", corpus(f"capture/910b-qwen-inference/{path}"))
    rank = found["ranks"][0]
    assert (rank["layers"], rank["micro_batches"], len(rank["forward_norm_rows"])) == (24, 3, 3 * 49)
    assert [part["part"] for part in rank["parts"]] == ["embedding", "forward", "loss"] * 3
    assert "Level1" in " ".join(found["notes"])


@pytest.mark.parametrize("case", ["alexnet-ddp-text-level0", "alexnet-ddp-text-level1", "mlp-five-steps"])
def test_no_layers_without_a_transformer(case):
    assert "No layers found" in npuscope("layers", corpus(f"training/{case}")).stdout
    for rank in answer("layers", corpus(f"training/{case}"))["ranks"]:
        assert rank["layers"] == 0
        assert_rows_covered(rank, rank["rows"])


def test_less_than_a_layer_is_none():
    rank = answer("layers", corpus("training/moe-lora-unfused-norm-excerpt"))["ranks"][0]
    assert (rank["layers"], rank["forward_norm_rows"]) == (0, [112, 126, 142, 182])


@pytest.mark.parametrize("rank", [0, 2])
def test_qwen3_by_names_alone(tmp_path, rank):
    kept = ["Name", "Accelerator Core", "Start Time(us)", "Duration(us)"]
    rows = [{name: row[name] for name in kept} | {"Type": "N/A"} for row in qwen_rows(rank)]
    truth = expected(QWEN)["ranks"][f"rank_{rank}_ascend_pt"]
    assert_same_parts(layers_of(tmp_path, rows)["parts"], truth["parts"])


def test_fused_matmul_and_communication_count_for_mc2_only(tmp_path):
    rows = qwen_rows()
    rows[8]["Type"], rows[31]["Type"] = "AllGatherMatmul", "MatmulReduceScatter"
    rank = layers_of(tmp_path, rows)
    assert (rank["layers"], rank["mc2_us"]) == (14, pytest.approx(58022.86))
    fused = float(rows[8]["Duration(us)"]) + float(rows[31]["Duration(us)"])
    assert rank["matmul_us"] == pytest.approx(58022.86 - fused)


@pytest.mark.parametrize(("group", "recomputed"), [(1, 14), (2, 14), (14, 14), (1, 5)])
def test_qwen3_with_layers_recomputed(tmp_path, group, recomputed):
    rows = qwen_rows()
    for start in (1398, 885):
        for layer in reversed(range(14 - recomputed, 14, group)):
            rows[start + 36 * layer : start + 36 * layer] = rows[7:38] * group
    rank = layers_of(tmp_path, rows)
    assert (rank["layers"], rank["schedule"]) == (14, "F0 F1 B0 B1")
    assert rank["recomputation"] == ("full" if recomputed == 14 else "some_layers")
    lengths = {(run["direction"], run["last_row"] + 1 - run["first_row"]) for run in rank["layer_runs"]}
    assert lengths == {("forward", 31), ("recomputed", 31), ("backward", 36)}


@pytest.mark.parametrize("rank", [0, 2])
def test_any_excerpt_is_covered(tmp_path, rank):
    rows = qwen_rows(rank)
    for first in range(0, 2000, 211):
        assert layers_of(tmp_path, rows[first : first + 700])["layers"] <= 14


def test_a_profile_without_kernels_says_what_to_record():
    assert "kernel_details.csv" in npuscope("layers", corpus(QWEN), "--rank", 1, status=2).stderr


def test_experts_that_run_one_by_one(tmp_path):
    start = read_csv(corpus(f"training/moe-lora-unfused-norm-excerpt/rank0_ascend_pt/{KERNELS}"))[112:]
    matmul, add = start[7], start[68]

    def layer(experts):
        return [*start, *[matmul] * 2 * experts, add | {"Type": "Swish"}, *[matmul] * experts, add]

    layers = [layer(experts) for experts in (20, 14, 31, 40)]
    rank = layers_of(tmp_path, [row for rows in layers for row in rows] + start[:8])
    assert [run["last_row"] + 1 - run["first_row"] for run in rank["layer_runs"]] == list(map(len, layers))
    assert (rank["norms_per_layer"], rank["model"]["experts"], rank["model"]["kv_heads"]) == (4, 128, 4)
