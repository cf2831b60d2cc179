"""`layers` on made-up jobs, whose every row has a known part."""

import json
import random

import pytest

from support.program import answer, synth

SMALL = {"hidden": 1024, "ffn": 2816, "heads": 8, "kv-heads": 4, "sequence": 1024, "vocabulary": 8000}


def generate(folder, **options):
    flags = []
    for name, value in (SMALL | options).items():
        flag = "--" + name.replace("_", "-")
        flags += [flag] if value is True else [] if value is False else [flag, value]
    return synth("training", folder, *flags)


def bounds(parts, offset=0):
    return [
        (
            part["part"],
            part.get("micro_batch"),
            part["first_row"] - offset,
            part["last_row"] - offset,
            [row - offset for row in part.get("layer_first_rows", [])],
        )
        for part in parts
    ]


def assert_true_parts(folder, **options):
    truth = generate(folder, **options)
    found = answer("layers", folder)
    for rank in found["ranks"]:
        assert bounds(rank["parts"]) == bounds(truth["stages"][rank["stage"]]["parts"]), options
        assert rank["micro_batches"] == options.get("micro_batches", 2), options
        assert rank["virtual_stages"] == options.get("virtual_stages", 1), options
        assert rank["norms_per_layer"] == options.get("norms", 2), options
    assert found["layers"] == options.get("layers", 4), options
    return found


@pytest.mark.parametrize("norm", ["rms", "layer", "unfused", "add"])
@pytest.mark.parametrize("norms", [1, 2, 3, 4, 6])
def test_any_kind_and_number_of_norms(tmp_path, norm, norms):
    assert_true_parts(tmp_path, norm=norm, norms=norms, layers=6, pp=2)


@pytest.mark.parametrize("recompute", ["none", "selective", "full"])
@pytest.mark.parametrize("attention", ["fused", "unfused"])
def test_recomputation(tmp_path, recompute, attention):
    found = assert_true_parts(tmp_path, recompute=recompute, attention=attention, pp=2, micro_batches=3)
    for rank in found["ranks"]:
        assert rank["recomputation"] == recompute
        backward = next(part for part in rank["parts"] if part["part"] == "backward")
        assert (backward["recompute_us"] > 0) == (recompute == "full")


@pytest.mark.parametrize(("chunks", "micro_batches"), [(2, 4), (2, 8), (3, 8), (3, 12)])
def test_virtual_stages(tmp_path, chunks, micro_batches):
    found = assert_true_parts(tmp_path, layers=24, pp=4, virtual_stages=chunks, micro_batches=micro_batches)
    assert found["ranks"][1]["schedule"].startswith("F0.0 F1.0 F2.0 F3.0 F0.1 ")
    runs = found["ranks"][1]["layer_runs"]
    assert sorted(run["layer"] for run in runs if run["micro_batch"] == 1) == sorted(2 * list(range(6)))


def test_the_seeds_own_layout_of_one_recomputed_layer_a_stage(tmp_path):
    assert_true_parts(tmp_path, layers=4, pp=4, tp=2, micro_batches=4, recompute="full")


def test_mixed_dense_and_expert_layers(tmp_path):
    found = assert_true_parts(tmp_path, layers=7, experts=16, dense_layers=2, expert_period=2)
    runs = [run for run in found["ranks"][0]["layer_runs"] if run["micro_batch"] == 0]
    assert sorted(run["layer"] for run in runs if run["kind"] == "experts") == [2, 2, 4, 4, 6, 6]
    assert (found["model"]["experts"], found["model"]["experts_per_token"]) == (16, 2)


@pytest.mark.parametrize("norms", [2, 4])
def test_kernels_with_unknown_names_are_found_by_repetition(tmp_path, norms):
    assert_true_parts(tmp_path, attention="unnamed", layers=6, norms=norms)


def random_job(seed):
    pick = random.Random(seed).choice
    pp = pick([1, 1, 2, 3])
    chunks = pick([1, 1, 2]) if pp > 1 else 1
    forward_only = chunks == 1 and pick([False, False, True])
    return {
        "layers": pp * chunks * pick([1, 2, 3, 5]),
        "pp": pp,
        "virtual_stages": chunks,
        "micro_batches": pp * pick([1, 2, 3]),
        "tp": pick([1, 2]),
        "dp": pick([1, 2]),
        "norm": pick(["rms", "layer", "unfused", "add"]),
        "norms": pick([2, 2, 3, 4, 6]),
        "attention": pick(["fused", "unfused"]),
        "experts": pick([0, 0, 8]),
        "dense_layers": pick([0, 1]),
        "recompute": pick(["none", "selective", "full"]),
        "forward_only": forward_only,
        "level": pick([0, 1]),
        "stray_period": pick([0, 0, 9]),
    }


@pytest.mark.parametrize("seed", range(60))
def test_random_jobs(tmp_path, seed):
    assert_true_parts(tmp_path, **random_job(seed))


@pytest.mark.parametrize("unmarked", [False, True])
def test_each_step_has_its_own_micro_batches(tmp_path, unmarked):
    generate(tmp_path, steps=3, dp=2, no_step_marks=unmarked)
    rank = answer("layers", tmp_path, "--rank", 1)["ranks"][0]
    assert [step["step"] for step in rank["steps"]] == ([None] * 3 if unmarked else [1, 2, 3])
    assert [part["micro_batch"] for part in rank["parts"] if part["part"] == "forward"] == [0, 1] * 3


def test_one_step_keeps_the_files_row_numbers(tmp_path):
    truth = generate(tmp_path, steps=3)["stages"][0]
    rank = answer("layers", tmp_path, "--step", 2)["ranks"][0]
    assert bounds(rank["parts"], truth["step_rows"]) == bounds(truth["parts"])
    assert rank["matmul_us"] == pytest.approx(answer("layers", tmp_path)["ranks"][0]["matmul_us"] / 3, 0.01)


@pytest.mark.parametrize("attention", ["fused", "unfused"])
def test_dimensions_are_the_whole_models(tmp_path, attention):
    generate(tmp_path, tp=2, micro_batch_size=3, attention=attention)
    for metadata in tmp_path.glob("*/profiler_metadata.json"):
        metadata.unlink()
    model = answer("layers", tmp_path)["model"]
    expected = {name.replace("-", "_"): size for name, size in SMALL.items()}
    assert model | expected | {"tp": 2, "micro_batch_size": 3, "head_dim": 128} == model


def test_memory_grows_forward_and_shrinks_backward(tmp_path):
    generate(tmp_path, memory=True, layers=6)
    rank = answer("layers", tmp_path)["ranks"][0]
    forward, backward = rank["typical_layers"]
    assert forward["memory_growth_mb"] > 20
    assert backward["memory_growth_mb"] == pytest.approx(-forward["memory_growth_mb"], abs=0.1)
    assert max(part["peak_mb"] for part in rank["parts"]) == rank["peak_allocated_mb"]


def test_output_does_not_depend_on_threads(tmp_path):
    generate(tmp_path, pp=2, dp=2, steps=4, memory=True)
    assert answer("layers", tmp_path, "--threads", 1) == answer("layers", tmp_path, "--threads", 4)


def test_a_gpu_trace_by_its_kernels_names(tmp_path):
    norm = "void at::native::vectorized_layer_norm_kernel<c10::BFloat16, float>(int, float)"
    gemm = "ampere_bf16_s16816gemm_bf16_256x128_ldg8_f2f_stages_32x3_tn"
    add = "void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>>(int)"
    gelu = "void at::native::vectorized_elementwise_kernel<4, at::native::GeluCUDAKernelImpl>(int)"
    attention = "void pytorch_flash::flash_fwd_kernel<Flash_fwd_kernel_traits<64>>(Flash_fwd_params)"
    lookup = "void at::native::indexSelectLargeIndex<c10::BFloat16, long>(int)"
    layer = [norm, gemm, attention, gemm, add, norm, gemm, gelu, gemm, add]
    events = [
        {"ph": "X", "cat": "kernel", "name": name, "pid": 0, "tid": 7, "ts": 10 * row, "dur": 8}
        | {"args": {"device": 0, "stream": 7, "correlation": row}}
        for row, name in enumerate(2 * [lookup, *layer * 5, norm, gemm])
    ]
    (tmp_path / "trace.json").write_text(json.dumps({"traceEvents": events}))
    rank = answer("layers", tmp_path / "trace.json")["ranks"][0]
    assert (rank["layers"], rank["matmul_us"]) == (5, 2 * 21 * 8)
    assert [part["part"] for part in rank["parts"]] == ["embedding", "forward", "loss"] * 2
