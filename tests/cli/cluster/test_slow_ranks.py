"""Faults planted in made-up jobs, and jobs whose files are damaged."""

import shutil

import pytest

from tests.support.program import answer, corpus, npuscope, synth


def job(folder, *options, tp=2, pp=2, dp=4):
    synth("training", folder, "--tp", tp, "--pp", pp, "--dp", dp, "--layers", pp, *options)
    return folder


def slow_ranks(result):
    return [row["rank"] for row in result["slow_ranks"]]


def remove(folder, *names):
    for name in names:
        for path in folder.rglob(name):
            path.unlink()


def test_one_slow_rank_among_512(tmp_path):
    result = answer("cluster", job(tmp_path, "--no-kernels", "--slow-rank", 301, tp=8, pp=4, dp=16))
    assert result["rank_count"] == 512
    assert slow_ranks(result) == [301]
    assert result["slow_links"] == []
    assert result["slow_ranks"][0]["extra_computing_ms"] > 0


@pytest.mark.parametrize(
    ("tp", "pp", "dp", "rank"), [(1, 1, 2, 1), (2, 1, 1, 0), (1, 2, 3, 4), (2, 4, 2, 13)]
)
def test_slow_rank_in_small_groups(tmp_path, tp, pp, dp, rank):
    folder = job(tmp_path, "--no-kernels", "--steps", 2, "--slow-rank", rank, tp=tp, pp=pp, dp=dp)
    assert slow_ranks(answer("cluster", folder)) == [rank]


@pytest.mark.parametrize(
    "removed", [["profiler_metadata.json"], ["communication*.json", "step_trace_time.csv"]]
)
def test_slow_rank_in_pruned_profiles(tmp_path, removed):
    remove(job(tmp_path, "--slow-rank", 11), *removed)
    result = answer("cluster", tmp_path)
    assert slow_ranks(result) == [11]
    assert any(removed[0].replace("*", "") in note for note in result["notes"])


def test_unequal_stages_are_no_fault(tmp_path):
    result = answer("cluster", job(tmp_path, "--no-kernels"))
    assert (result["slow_ranks"], result["slow_links"], result["judged_ranks"]) == ([], [], 16)


def test_slow_link_is_not_a_slow_rank(tmp_path):
    result = answer("cluster", job(tmp_path, "--no-kernels", "--slow-link", 5))
    assert {link["source"] for link in result["slow_links"]} == {5}
    assert all(
        link["bandwidth_gb_s"] == pytest.approx(link["peers_gb_s"] / 1.5, rel=0.1)
        for link in result["slow_links"]
    )
    assert result["slow_ranks"] == []


def test_qwen_has_no_slow_rank_or_link():
    result = answer("cluster", corpus("training/qwen3-0.6b-pp2-dp2"))
    assert (result["slow_ranks"], result["slow_links"], result["judged_ranks"]) == ([], [], 4)
    assert [row["ranks"] for row in result["stage_times"]] == ["0-1", "2-3"]


def test_broken_ranks_are_counted_and_skipped(tmp_path):
    job(tmp_path, "--no-kernels", "--slow-rank", 11)
    shutil.rmtree(tmp_path / "rank2_ascend_pt/ASCEND_PROFILER_OUTPUT")
    cut = tmp_path / "rank3_ascend_pt/ASCEND_PROFILER_OUTPUT/communication.json"
    cut.write_bytes(cut.read_bytes()[:1000])
    result = answer("cluster", tmp_path, status=3)
    assert [loss["kind"] for loss in result["losses"]] == ["broken_rank", "unreadable_file"]
    assert (result["rank_count"], slow_ranks(result)) == (15, [11])


def test_second_profile_of_a_rank_and_step_is_a_loss(tmp_path):
    for run in ("first", "second"):
        job(tmp_path / run, "--no-kernels", tp=1, pp=1, dp=2)
    result = answer("cluster", tmp_path, status=3)
    assert {loss["kind"] for loss in result["losses"]} == {"repeated_step"}
    assert len(result["step_times"]) == 2


def test_choosing_ranks_and_steps(tmp_path):
    times = answer("cluster", job(tmp_path, "--no-kernels", "--steps", 3))["step_times"]
    step = times[-1]["step"]
    chosen = answer("cluster", tmp_path, "--rank", "1,3", "--step", step)["step_times"]
    assert chosen == [row for row in times if row["rank"] in (1, 3) and row["step"] == step]
    assert "its ranks are 0-15" in npuscope("cluster", tmp_path, "--rank", 16, status=2).stderr
    assert "has no step 999" in npuscope("cluster", tmp_path, "--step", 999, status=2).stderr


def test_files_do_not_depend_on_threads(tmp_path):
    folder = job(tmp_path / "job", "--no-kernels")
    for threads in (1, 4):
        npuscope("cluster", folder, "-o", tmp_path / str(threads), "--threads", threads)
    files = [{path.name: path.read_bytes() for path in (tmp_path / name).iterdir()} for name in "14"]
    assert files[0] == files[1]
    assert len(files[0]) == 4
