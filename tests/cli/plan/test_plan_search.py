"""The search of `plan`, from a model's config.json."""

import json

import pytest

from support.program import answer, npuscope

DENSE = {
    "num_hidden_layers": 32,
    "hidden_size": 4096,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "intermediate_size": 14336,
    "vocab_size": 128256,
    "tie_word_embeddings": False,
}
SPARSE = DENSE | {"num_local_experts": 8, "num_experts_per_tok": 2}
CLUSTER = {"devices": 64, "global_batch": 256, "memory_gb": 32, "sequence": 8192}


@pytest.fixture
def arguments(tmp_path):
    def build(config=DENSE, **options):
        (tmp_path / "config.json").write_text(json.dumps(config))
        pairs = (
            (f"--{name.replace('_', '-')}", value)
            for name, value in (CLUSTER | options).items()
            if value is not None
        )
        return ["plan", tmp_path / "config.json", *(item for pair in pairs for item in pair)]

    return build


def fixed(layout):
    """The options that ask about exactly this layout."""
    names = ["tp", "cp", "pp", "dp", "ep", "virtual_stages", "micro_batch_size"]
    return {name: layout[name] for name in names} | {
        "recompute": layout["recomputed_layers"],
        "distributed_optimizer": "on" if layout["distributed_optimizer"] else "off",
        "layers_per_stage": ",".join(map(str, layout["layers_per_chunk"])),
    }


@pytest.mark.parametrize("config", [DENSE, SPARSE])
def test_candidates_are_valid_fit_and_ranked(arguments, config):
    candidates = answer(*arguments(config))["candidates"]
    assert len(candidates) > 10
    assert [layout["step_ms"] for layout in candidates] == sorted(layout["step_ms"] for layout in candidates)
    for layout in candidates:
        assert layout["tp"] * layout["cp"] * layout["pp"] * layout["dp"] == 64
        assert layout["dp"] * layout["micro_batch_size"] * layout["micro_batches"] == 256
        assert (len(layout["layers_per_stage"]), sum(layout["layers_per_stage"])) == (layout["pp"], 32)
        assert max(layout["peak_mb_per_stage"]) == layout["peak_mb"] < layout["needed_mb"] <= 32 * 1024
        assert sum(layout["breakdown"].values()) == pytest.approx(layout["step_ms"])
        assert layout["inputs"]["times"] == "assumed"
    assert any(layout["ep"] > 1 for layout in candidates) == (config is SPARSE)


def test_a_listed_layout_can_be_asked_about(arguments):
    for layout in answer(*arguments(SPARSE, top=8))["candidates"]:
        assert answer(*arguments(SPARSE, **fixed(layout)))["candidates"] == [layout]


def test_no_fixed_choice_beats_the_search(arguments):
    best = answer(*arguments())["candidates"][0]["step_ms"]
    for options in [
        {"tp": 8},
        {"pp": 4},
        {"micro_batch_size": 2},
        {"recompute": "full"},
        {"virtual_stages": 2, "pp": 8},
    ]:
        assert answer(*arguments(**options))["candidates"][0]["step_ms"] >= best


def test_less_memory_is_paid_for_with_the_least_recomputation(arguments):
    sizes = {"tp": 2, "cp": 1, "pp": 1, "micro_batch_size": 1}
    roomy, tight = (answer(*arguments(memory_gb=size, **sizes))["candidates"][0] for size in (80, 40))
    assert roomy["recomputed_layers"] == 0 < tight["recomputed_layers"] < 32
    assert tight["step_ms"] > roomy["step_ms"]
    assert f"--recompute-num-layers {tight['recomputed_layers']}" in tight["flags"]
    answer(*arguments(memory_gb=40, recompute=tight["recomputed_layers"] - 1, **sizes), status=1)


def test_weights_and_optimizer_take_18_bytes_a_parameter(arguments):
    alone = {"devices": 1, "global_batch": 1, "sequence": 16, "memory_gb": 200}
    peak_mb = answer(*arguments(**alone))["candidates"][0]["peak_mb"]
    embedding_gradient = 6 * 128256 * 4096
    assert peak_mb * 2**20 == pytest.approx(18 * 8.03e9 + embedding_gradient, rel=0.002)


def test_when_nothing_fits_it_says_what_would_help(arguments):
    found = answer(*arguments(devices=2, recompute="none"), status=1)
    assert found["candidates"] == []
    assert found["smallest"]["needed_mb"] > 32 * 1024
    assert "more devices" in found["reason"] and "--recompute full" in found["reason"]


def test_flags_for_uneven_stages(arguments):
    sizes = {"tp": 8, "cp": 1, "pp": 2, "micro_batch_size": 1}
    plain = answer(*arguments(layers_per_stage="17,15", **sizes))["candidates"][0]["flags"]
    assert "--pipeline-model-parallel-size 2 --sequence-parallel --num-layer-list 17,15 " in plain
    padded = answer(*arguments(layers_per_stage="8,9,9,6", **sizes))["candidates"][0]["flags"]
    assert "--num-layers-per-virtual-pipeline-stage 9 --num-layers 36 --noop-layers 8,33,34,35 " in padded


def test_sizes_may_be_quoted_or_have_a_decimal_point(arguments):
    typed = DENSE | {"num_hidden_layers": "32", "hidden_size": 4096.0}
    assert answer(*arguments(typed)) == answer(*arguments())


def test_a_described_device(arguments, tmp_path):
    device = tmp_path / "device.json"
    device.write_text('{"matmul_tflops": 440, "attention_tflops": "160", "Memory_GB": 32}')
    faster = answer(*arguments(device=device, memory_gb=None))["candidates"][0]
    assert faster["inputs"]["times"] == "described"
    assert faster["step_ms"] < 0.8 * answer(*arguments())["candidates"][0]["step_ms"]
    device.write_text('{"tflops": 440}')
    assert "matmul_tflops" in npuscope(*arguments(device=device), status=2).stderr


@pytest.mark.parametrize(
    ("config", "options", "message"),
    [
        (DENSE, {"tp": 16}, "8 key-value heads"),
        (DENSE, {"tp": 3}, "64 devices"),
        (DENSE, {"dp": 64, "global_batch": 100}, "global batch"),
        (DENSE, {"pp": 64}, "32 layers"),
        (DENSE, {"layers_per_stage": "16,15"}, "32 layers"),
        (DENSE, {"devices": 0}, "--devices"),
        (DENSE, {"sequence": None}, "--sequence"),
        (DENSE, {"memory_gb": None}, "--memory-gb"),
        (DENSE, {"recompute": "some"}, "--recompute"),
        (DENSE | {"hidden_size": None}, {}, "lacks hidden_size"),
        (DENSE | {"vocab_size": -1}, {}, "vocab_size"),
        (DENSE | {"num_hidden_layers": 10**6}, {}, "1024 layers"),
    ],
)
def test_bad_requests_name_the_cause(arguments, config, options, message):
    assert message in npuscope(*arguments(config, **options), status=2).stderr


def test_output_does_not_depend_on_threads(arguments):
    assert answer(*arguments(SPARSE, threads=1)) == answer(*arguments(SPARSE, threads=4))
