"""Each rule on a profile with one planted fault of known size."""

import re

import pytest

from support.program import answer, read_csv, synth
from support.small_profiles import (
    collective,
    event,
    kernel,
    matmul,
    transfer,
    write_gpu_trace,
    write_profile,
)

WORK = [matmul(10_000)] * 5


def savings(path, *options):
    return {row["kind"]: row["saving_ms"] for row in answer("advise", path, *options)["findings"]}


def about(**expected):
    return pytest.approx(expected, rel=0.02)


def test_a_busy_device_gets_no_advice(tmp_path):
    assert savings(write_profile(tmp_path, [matmul(1000, gap=2)] * 50)) == {}


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ([matmul(100, gap=203)] * 100, {"host_bound": 20}),
        ([matmul(100, gap=30_000)], {"host_stalls": 30}),
        ([kernel("NonZero", 5), matmul(100, gap=2003)] * 5, {"synchronization": 10}),
        ([kernel("Unique", 10_000, core="AI_CPU")], {"ai_cpu_ops": 9}),
        ([kernel("GetNext", 10_000, core="AI_CPU")], {"data_queue": 10}),
        ([kernel("Cast", 10_000)], {"casts": 5}),
        ([kernel("TransData", 6000), kernel("Transpose", 4000)], {"layout_changes": 5}),
        ([kernel("Sub", 4000), kernel("Exp", 5000), kernel("RealDiv", 4000)], {"fusible_chains": 4}),
        ([kernel("Relu", 10), kernel("Cumsum", 10_000, blocks=4)], {"under_occupied": 4.5}),
        ([matmul(20_000, shapes="4096,4100;4100,4100")], {"unaligned_matmuls": 5}),
        ([matmul(10_000, shapes="1,4096;4096,4096", mac=0.2, mte2=0.98)], {"memory_bound": 3.75}),
        ([kernel("Add", 30_000, aiv_vec_ratio=0.1, aiv_mte2_ratio=0.95)], {"memory_bound": 10}),
        ([kernel("Scatter", 10_000, aiv_vec_ratio=0.1, aiv_mte2_ratio=0.2)], {"idle_pipes": 3.75}),
        ([collective(20_000)], {"exposed_communication": 10}),
    ],
)
def test_a_planted_fault_is_the_only_finding(tmp_path, fault, expected):
    assert savings(write_profile(tmp_path, WORK + fault + WORK[:1])) == about(**expected)


@pytest.mark.parametrize("hidden", [kernel("Unique", 9000, -9500, "AI_CPU"), collective(9000, gap=-9500)])
def test_what_computing_hides_saves_nothing(tmp_path, hidden):
    assert savings(write_profile(tmp_path, [*WORK, hidden, *WORK])) == {}


def test_a_moment_is_claimed_once(tmp_path):
    cast_on_cpu = kernel("Cast", 50_000, core="AI_CPU", blocks=1, aiv_mte2_ratio=0.1)
    found = answer("advise", write_profile(tmp_path, [cast_on_cpu] * 4))
    assert found["findings"][0]["kind"] == "ai_cpu_ops"
    assert sum(row["saving_ms"] for row in found["findings"] + found["minor_findings"]) <= found["step_ms"]


def test_savings_are_those_of_a_mean_or_a_chosen_step(tmp_path):
    write_profile(tmp_path, WORK, [matmul(10_000, gap=8000), kernel("Cast", 20_000), *WORK[1:]])
    assert savings(tmp_path) == about(casts=5, idle_between_steps=4)
    assert savings(tmp_path, "--step", 2) == about(casts=10)


@pytest.mark.parametrize(
    ("cause", "kind"),
    [
        (event("cpu_op", "enumerate(DataLoader)#_Iter.__next__", 45_000, 25_000), "data_loading"),
        (event("cpu_op", "SyncBatchNorm", 45_000, 25_000), "sync_batch_norm"),
        (event("GC", "GC", 45_000, 25_000), "garbage_collection"),
        (event("", "AscendCL@aclopCompileAndExecute", 45_000, 25_000, level="acl"), "online_compilation"),
        (event("", "AscendCL@aclrtFreePhysical", 45_000, 25_000, level="acl"), "allocator_calls"),
        (event("", "AscendCL@aclrtMemcpy", 45_000, 25_000, level="acl"), "host_copies"),
    ],
)
def test_idle_time_goes_to_what_the_host_did_meanwhile(tmp_path, cause, kind):
    write_profile(tmp_path, [*WORK, matmul(100, gap=20_000)], trace=[cause])
    assert savings(tmp_path) == about(**{kind: 20})


def test_host_work_while_the_device_is_busy_costs_nothing(tmp_path):
    fetch = event("cpu_op", "enumerate(DataLoader)#_Iter.__next__", 1000, 40_000)
    assert savings(write_profile(tmp_path, WORK, trace=[fetch])) == {}


def test_blocking_launches(tmp_path):
    write_profile(tmp_path, [matmul(100, gap=103)] * 101, environment={"ASCEND_LAUNCH_BLOCKING": "1"})
    assert savings(tmp_path) == about(blocking_launches=10)


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("0", {"verbose_logging": 5, "host_bound": 5}),
        ("1", {"verbose_logging": 5, "host_bound": 5}),
        ("3", {"host_bound": 10}),
    ],
)
def test_verbose_logging(tmp_path, level, expected):
    write_profile(tmp_path, [matmul(100, gap=103)] * 101, environment={"ASCEND_GLOBAL_LOG_LEVEL": level})
    assert savings(tmp_path) == about(**expected)


@pytest.mark.parametrize(("launch_us", "kind"), [(100, "device_waits"), (14_990, "host_bound")])
def test_the_launch_tells_whether_the_host_was_late(tmp_path, launch_us, kind):
    launch = event("cuda_runtime", "cudaLaunchKernel", launch_us, 4, correlation=2)
    second = event("kernel", "sgemm", 15_000, 10_000, correlation=2, device=0, stream=7)
    trace = write_gpu_trace(tmp_path / "gpu.json", [("aten::mm", "sgemm", 0, 10_000)], [launch, second])
    assert savings(trace) == about(**{kind: 5})


@pytest.mark.parametrize(
    ("update", "is_found"), [("ApplyAdamWV2", False), ("ForeachAddcdivScalarList", True)]
)
def test_unfused_optimizer(tmp_path, update, is_found):
    synth("training", tmp_path, "--layers", 2)
    (path,) = tmp_path.rglob("kernel_details.csv")
    path.write_text(re.sub(r"ApplyAdamW(V2)?", update, path.read_text()))
    advice = answer("advise", tmp_path)
    found = {row["kind"]: row["saving_ms"] for row in advice["findings"] + advice["minor_findings"]}
    assert ("unfused_optimizer" in found) == is_found
    updates_ms = sum(float(row["Duration(us)"]) for row in read_csv(path) if row["Type"] == update) / 1000
    assert updates_ms > 0 and (not is_found or found["unfused_optimizer"] >= 0.49 * updates_ms)


def test_a_frequency_drop_counts_only_while_kernels_run(tmp_path):
    def clock(start_us, mhz):
        return event("", "AI Core Freq", start_us, 0, MHz=mhz) | {"ph": "C"}

    write_profile(tmp_path, WORK, trace=[clock(-10, 1800), clock(30_000, 900), clock(60_000, 400)])
    assert savings(tmp_path) == about(frequency_drop=10)


@pytest.mark.parametrize(
    ("ms", "moving_ms", "megabytes", "transport", "expected"),
    [
        (30, 10, 190, "HCCS", {"communication_wait": 20, "exposed_communication": 5}),
        (40, 40, 180, "HCCS", {"low_bandwidth": 30, "exposed_communication": 5}),
        (4200, 4200, 20, "RDMA", {"retransmission": 4200}),
    ],
)
def test_communication_is_divided_by_cause(tmp_path, ms, moving_ms, megabytes, transport, expected):
    details = transfer(0, 50_000, ms, moving_ms, megabytes, transport)
    write_profile(tmp_path, [*WORK, collective(ms * 1000)], communication=details)
    assert savings(tmp_path) == about(**expected)


def test_many_small_collectives(tmp_path):
    details = {}
    for serial in range(100):
        details |= transfer(serial, 50_000 + 100 * serial, 0.1, 0.1, 0.01)
    write_profile(tmp_path, WORK + [collective(100, serial) for serial in range(100)], communication=details)
    assert savings(tmp_path) == about(small_messages=7.5)


def test_a_gpu_gets_remedies_for_a_gpu(tmp_path):
    kernels = [("aten::mm", "ampere_sgemm_128x64_nn", 300 * index, 100) for index in range(101)]
    (finding,) = answer("advise", write_gpu_trace(tmp_path / "gpu.json", kernels))["findings"]
    assert (finding["kind"], finding["saving_ms"]) == ("host_bound", pytest.approx(19.7))
    assert "CUDA graphs" in finding["remedy"]


def test_a_host_that_waited_for_the_device_is_blamed_for_the_next_gap(tmp_path):
    kernels = [("aten::mm", "sgemm", 0, 10_000), ("aten::mm", "sgemm", 15_000, 10_000)]
    wait = event("cuda_runtime", "cudaStreamSynchronize", 100, 9910)
    assert savings(write_gpu_trace(tmp_path / "gpu.json", kernels, [wait])) == about(synchronization=5)
