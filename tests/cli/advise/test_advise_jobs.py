"""Whole jobs: the real profiles, and made-up ones with and without a fault."""

import shutil

import openpyxl
import pytest

from support.program import answer, corpus, npuscope, synth

QWEN = "training/qwen3-0.6b-pp2-dp2"


def kinds(advice):
    return [finding["kind"] for finding in advice["findings"]]


def advise_job(folder, flags):
    synth("training", folder, *flags.split())
    return answer("advise", folder)


@pytest.mark.parametrize(
    "case",
    [
        QWEN,
        f"{QWEN}/rank_1_ascend_pt",
        "training/alexnet-ddp-db-level1",
        "training/alexnet-ddp-text-level0",
        "training/alexnet-ddp-text-level1",
        "training/gpt-layernorm-tp8-forward",
        "training/headers-2023-excerpt",
        "training/mlp-five-steps",
        "training/moe-lora-unfused-norm-excerpt",
        "capture/910b-qwen-inference",
        "capture/910b-mixed-kernels",
        "capture/made-pipeutilization",
    ],
)
def test_findings_are_ranked_explained_and_fit_in_the_step(case):
    advice = answer("advise", corpus(case), status=(0, 3))
    savings = [finding["saving_ms"] for finding in advice["findings"]]
    assert savings
    assert savings == sorted(savings, reverse=True)
    assert sum(savings) + sum(row["saving_ms"] for row in advice["minor_findings"]) <= advice["step_ms"]
    assert all(finding["evidence"] and finding["remedy"] for finding in advice["findings"])


@pytest.mark.parametrize("ranks", ["0,1,2,3", "0,2", "1,3", "2"])
def test_the_last_stage_of_qwen3_is_too_heavy(ranks):
    advice = answer("advise", corpus(QWEN), "--rank", ranks)
    assert "stage_imbalance" in kinds(advice)[:3]
    assert "slow_rank" not in kinds(advice)
    imbalance = advice["findings"][kinds(advice).index("stage_imbalance")]
    assert imbalance["saving_ms"] == pytest.approx((400.4 - 231.3) / 2, rel=0.06)


def test_stages_are_told_apart_without_metadata(tmp_path):
    shutil.copytree(corpus(QWEN), tmp_path / "job", ignore=shutil.ignore_patterns("profiler_metadata.json"))
    assert "stage_imbalance" in kinds(answer("advise", tmp_path / "job"))[:3]


def test_real_ai_cpu_kernels_and_unfused_norms_are_found():
    assert "ai_cpu_ops" in kinds(answer("advise", corpus("training/gpt-layernorm-tp8-forward")))
    assert "unfused_norms" in kinds(answer("advise", corpus("capture/910b-qwen-inference")))


@pytest.mark.parametrize(
    "flags", ["--steps 2", "--level 0 --no-step-marks --steps 3", "--norm layer --layers 12"]
)
def test_a_healthy_job_has_no_findings(tmp_path, flags):
    assert kinds(advise_job(tmp_path, flags)) == []


@pytest.mark.parametrize(
    ("flags", "kind", "named"),
    [
        ("--dp 8 --slow-rank 5", "slow_rank", "Rank 5"),
        ("--dp 16 --slow-rank 11 --no-kernels", "slow_rank", "Rank 11"),
        ("--dp 8 --slow-link 3 --slowdown 4", "slow_link", "rank 3"),
        ("--pp 2 --layers 4 --micro-batches 16 --vocabulary 128000", "stage_imbalance", "stage 1"),
        ("--pp 4 --layers 32 --micro-batches 4 --vocabulary 1024", "pipeline_bubble", "4 stages"),
        ("--attention unfused", "unfused_attention", "BatchMatMul"),
        ("--host-gap-us 200", "host_bound", "backward"),
    ],
)
def test_a_planted_fault_comes_first(tmp_path, flags, kind, named):
    first = advise_job(tmp_path, flags)["findings"][0]
    assert first["kind"] == kind
    assert named in first["evidence"]


def test_the_saving_for_a_slow_rank_is_what_it_cost(tmp_path):
    healthy = advise_job(tmp_path / "healthy", "--dp 4")
    faulty = advise_job(tmp_path / "faulty", "--dp 4 --slow-rank 2")
    assert faulty["findings"][0]["saving_ms"] == pytest.approx(
        faulty["step_ms"] - healthy["step_ms"], rel=0.1
    )


def test_a_broken_rank_is_a_loss_and_the_rest_is_advised(tmp_path):
    synth("training", tmp_path, "--dp", 2, "--host-gap-us", 200)
    for file in sorted(tmp_path.glob("*/ASCEND_PROFILER_OUTPUT"))[1].iterdir():
        file.write_text("garbage")
    advice = answer("advise", tmp_path, status=3)
    assert (advice["ranks"], kinds(advice)[0]) == (1, "host_bound")


def test_the_page_the_workbook_and_any_thread_count_agree(tmp_path):
    advice = advise_job(tmp_path / "job", "--pp 2 --dp 2 --host-gap-us 100")
    assert answer("advise", tmp_path / "job", "--threads", 1) == advice
    page = npuscope("advise", tmp_path / "job", "-o", tmp_path / "advice.xlsx").stdout
    assert f"1. {kinds(advice)[0]}: up to" in page
    sheet = openpyxl.load_workbook(tmp_path / "advice.xlsx")["findings"]
    assert [cell.value for cell in sheet["A"]] == ["kind", *kinds(advice)]
