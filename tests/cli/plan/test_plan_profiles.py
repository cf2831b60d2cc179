"""`plan` from profiles: the real Qwen3 step, and made-up jobs."""

import csv
import json
import shutil
from decimal import Decimal

import pytest

from support.program import answer, corpus, npuscope, read_csv, synth

QWEN = "training/qwen3-0.6b-pp2-dp2"
CLUSTER = ["--devices", 4, "--global-batch", 4, "--memory-gb", 64]


def plan(*arguments, status=0):
    return answer("plan", *arguments, status=status)


def test_qwen3_predicts_its_own_layout():
    own = plan(corpus(QWEN), *CLUSTER)["profiled"]
    assert (own["tp"], own["pp"], own["dp"], own["layers_per_stage"]) == (1, 2, 2, [14, 14])
    assert own["measured_ms"] == pytest.approx(810, abs=0.1)
    assert own["predicted_ms"] == pytest.approx(810, rel=0.1)
    assert own["predicted_peak_mb"] == pytest.approx([10282.7, 10818.1], rel=0.1)
    assert own["inputs"] == {
        "times": "measured",
        "memory": "measured",
        "node_links": "measured",
        "network": None,
    }
    assert own["breakdown"]["host_ms"] > 100


@pytest.mark.parametrize("batch", [4, 8, 64])
def test_qwen3_moves_layers_off_the_last_stage(batch):
    candidates = plan(corpus(QWEN), "--devices", 4, "--global-batch", batch, "--memory-gb", 64)["candidates"]
    splits = [layout["layers_per_stage"] for layout in candidates if layout["pp"] == 2]
    assert splits
    assert all(first > last and first + last == 28 for first, last in splits)


def test_the_chosen_split_is_the_best_of_all():
    fixed = [corpus(QWEN), *CLUSTER, "--tp", 1, "--cp", 1, "--pp", 2]
    times = [
        plan(*fixed, "--layers-per-stage", f"{n},{28 - n}")["candidates"][0]["step_ms"] for n in range(12, 24)
    ]
    assert plan(*fixed)["candidates"][0]["step_ms"] == pytest.approx(min(times), rel=0.001)


def inflate_waits(output, extra_us):
    """Makes each communication operator wait longer, and everything after it start that much later."""
    rows = read_csv(output / "kernel_details.csv")
    delay = 0
    for row in rows:
        row["Start Time(us)"] = Decimal(row["Start Time(us)"]) + delay
        if row["Name"].startswith("hcom_"):
            row["Duration(us)"] = Decimal(row["Duration(us)"]) + extra_us
            delay += extra_us
    with (output / "kernel_details.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    steps = json.loads((output / "communication.json").read_text())
    for operators in steps["step13"].values():
        for operator in operators.values():
            for time in ("Elapse Time(ms)", "Wait Time(ms)"):
                operator["Communication Time Info"][time] += extra_us / 1000
    (output / "communication.json").write_text(json.dumps(steps))


def test_inflated_waits_change_no_prediction(tmp_path):
    copy = shutil.copytree(corpus(QWEN), tmp_path / "copy", copy_function=shutil.copyfile)
    for rank in (0, 2):
        inflate_waits(copy / f"rank_{rank}_ascend_pt/ASCEND_PROFILER_OUTPUT", 50_000)
    before, after = plan(corpus(QWEN), *CLUSTER), plan(copy, *CLUSTER)
    assert after["profiled"]["measured_ms"] > 2 * before["profiled"]["measured_ms"]
    assert after["profiled"]["predicted_ms"] == before["profiled"]["predicted_ms"]
    assert after["candidates"] == before["candidates"]


def test_one_stage_alone_extrapolates_the_other():
    own = plan(corpus(f"{QWEN}/rank_0_ascend_pt"), *CLUSTER)["profiled"]
    assert (own["layers_per_stage"], own["inputs"]["times"]) == ([14, 14], "extrapolated")
    assert own["predicted_ms"] == pytest.approx(810, rel=0.25)


def test_links_that_the_profile_never_used_are_said_to_be_assumed():
    best = plan(corpus(QWEN), "--devices", 64, "--global-batch", 256, "--memory-gb", 64)["candidates"][0]
    assert best["inputs"]["network"] == "assumed"


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("training/alexnet-ddp-text-level1", "no layers"),
        ("training/gpt-layernorm-tp8-forward", "no backward pass"),
    ],
)
def test_a_profile_that_cannot_be_planned_from_says_why(case, cause):
    message = npuscope("plan", corpus(case), *CLUSTER, status=2).stderr
    assert cause in message and "config.json" in message


def job(folder, flags):
    synth("training", folder, "--memory", "--layers", 16, *flags.split())
    return folder


@pytest.mark.parametrize(
    "flags",
    [
        "--dp 2",
        "--tp 2 --pp 2 --dp 2 --micro-batches 4",
        "--tp 4 --recompute full",
        "--pp 4 --virtual-stages 2 --micro-batches 8",
        "--pp 2 --experts 8 --dense-layers 3 --host-gap-us 150",
        "--pp 2 --attention unfused --recompute selective",
    ],
)
def test_made_up_jobs_predict_themselves(tmp_path, flags):
    own = plan(job(tmp_path, flags), "--memory-gb", 640)["profiled"]
    assert own["predicted_ms"] == pytest.approx(own["measured_ms"], rel=0.1)
    assert own["predicted_peak_mb"] == pytest.approx(own["measured_peak_mb"], rel=0.1)


def test_more_profiles_replace_extrapolation_by_fitting(tmp_path):
    first, second, unseen = (
        job(tmp_path / str(size), f"--tp 2 --sequence 512 --micro-batch-size {size}") for size in (1, 2, 4)
    )
    layout = [
        "--tp",
        2,
        "--micro-batch-size",
        4,
        "--global-batch",
        8,
        "--sequence-parallel",
        "off",
        "--memory-gb",
        640,
    ]
    truth = plan(unseen, *layout)["profiled"]
    alone, both = plan(first, *layout)["candidates"][0], plan(first, second, *layout)["candidates"][0]
    assert (alone["inputs"]["times"], both["inputs"]["times"]) == ("extrapolated", "fitted")
    errors = [abs(found["step_ms"] - truth["predicted_ms"]) for found in (alone, both)]
    assert errors[1] < errors[0]
    assert both["step_ms"] == pytest.approx(truth["measured_ms"], rel=0.1)


def test_profiles_of_different_models_are_refused(tmp_path):
    paths = [job(tmp_path / "a", "--hidden 1024"), job(tmp_path / "b", "--hidden 2048")]
    assert "another model" in npuscope("plan", *paths, *CLUSTER, status=2).stderr


def test_level_0_asks_for_shapes(tmp_path):
    assert "Level1" in npuscope("plan", job(tmp_path, "--level 0"), *CLUSTER, status=2).stderr
