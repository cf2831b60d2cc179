import json

import pytest

from support.captures import export, kinds, make_capture
from support.program import answer, assert_same_rows, corpus, npuscope
from support.samples import add_samples, cells, sample_the_cores

TIME = "Timestamp(us)"
EXPECTED = {
    "msprof_tx": {
        "message": ["plain", "first half"],
        "domain": ["N/A", "my_domain"],
        "Device End_time(us)": ["N/A", 1700],
        "Duration(us)": ["100.000", "150.000"],
    },
    "fusion_op": {
        "Model Name": ["made_up_transformer"],
        "Original Ops": ["Conv;Relu"],
        "Memory Total(KB)": ["3.5"],
    },
    "memory_record": {TIME: [1100, 1300], "Total Allocated(KB)": ["2.0", "0.0"]},
    "memory_events": {TIME: [1100, 1300], "Action": ["allocate", "release"], "Size(B)": ["2048"] * 2},
    "operator_memory": {"Name": ["Conv"], "Size(KB)": ["2.0"], "Duration(us)": ["200.000"]},
    "npu_mem": {
        "event": ["Device", "APP"],
        "memory(KB)": ["2049.0", "1024.0"],
        "timestamp(us)": [2000, 2000],
    },
    "npu_module_mem": {"Component": ["HCCL"], TIME: [2000], "Total Reserved(KB)": ["4.0"]},
    "aicpu": {
        TIME: [1500],
        "Compute_time(us)": ["30.0"],
        "Task_time(us)": ["40.000"],
        "Total_time(us)": ["60.000"],
    },
    "aicpu_mi": {"Node Name": ["GetNext_dequeue_wait"], "Queue Size": ["3"]},
    "dp": {"Action": ["Dequeue"], "Source": ["iterator"], "Cached Buffer Size": ["6"]},
    "l2_cache": {"Victim Rate": ["0.05"], "Op Name": ["aclnnZerosLike_ZerosLike"]},
    "hbm_samples": {"Channel": ["HBM 1 read"] * 2, "Bandwidth(MB/s)": ["N/A", "1000.0"]},
    "hccs_samples": {TIME: [3000], "Tx(MB/s)": ["1000.0"], "Rx(MB/s)": ["500.0"]},
    "pcie_samples": {
        "Tx_p_avg(MB/s)": ["1907.349"],
        "Tx_latency_max(us)": ["3.0"],
        "Rx_cpl_min(MB/s)": ["N/A"],
    },
    "nic_samples": {"Rx(MB/s)": ["2.0"], "Tx Dropped": ["4"]},
    "roce_samples": {TIME: [2000], "Tx(MB/s)": ["1.0"]},
    "cpu_usage_samples": {"Cpu": ["cpu0"], "User(%)": ["30.0"], "Sys(%)": ["10.0"], "Idle(%)": ["60.0"]},
    "process_cpu_usage_samples": {"PID": ["7"], "Name": ["train"], "CPU(%)": ["25.0"]},
    "sys_mem_samples": {"MemFree": ["400"], "Cached": ["N/A"], "HugePages_Total": ["2"]},
    "process_mem_samples": {"Resident(pages)": ["500"]},
}


@pytest.fixture(scope="module")
def sampled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sampled")
    make_capture(folder / "in", "--graph", "--ops", 20)
    add_samples(folder / "in")
    export(folder / "in", folder / "out")
    return folder


@pytest.mark.parametrize("table", EXPECTED)
def test_table(sampled, table):
    assert cells(sampled / "out", table, *EXPECTED[table]) == list(
        zip(*EXPECTED[table].values(), strict=True)
    )


def test_all_are_read_and_drawn(sampled):
    assert answer("info", sampled / "in")["unread_files"] == []
    npuscope("timeline", sampled / "in", "-o", sampled / "timeline.json")
    trace = json.loads((sampled / "timeline.json").read_text())
    events = trace["traceEvents"] if isinstance(trace, dict) else trace
    processes = " ".join(event["args"]["name"] for event in events if event["name"] == "process_name")
    for name in [
        "made_up",
        "NPU MEM",
        "HBM",
        "HCCS",
        "PCIe",
        "NIC",
        "RoCE",
        "AI CPU",
        "L2 Cache",
        "CPU Usage",
    ]:
        assert name in processes
    assert any(event["name"] == "first half" and event["ph"] == "X" for event in events)


def test_a_cut_sample_is_a_loss(tmp_path):
    make_capture(tmp_path / "in", "--graph", "--ops", 20)
    add_samples(tmp_path / "in")
    hbm = tmp_path / "in/device_0/data/hbm.data.0.slice_0"
    hbm.write_bytes(hbm.read_bytes()[:-5])
    assert kinds(export(tmp_path / "in", tmp_path / "out", status=3)) == {"cut_tail"}
    assert cells(tmp_path / "out", "hbm_samples", TIME) == [(2000,)]


def test_sample_based_counters(tmp_path):
    make_capture(tmp_path / "in", "--ops", 5, "--metrics", "PipeUtilization")
    sample_the_cores(tmp_path / "in")
    export(tmp_path / "in", tmp_path / "out")
    assert cells(tmp_path / "out", "ai_core_samples", "Utilization(%)", "mac_ratio") == [
        ("N/A", "0.5"),
        ("50.0", "0.5"),
    ]
    assert cells(tmp_path / "out", "ai_vector_core_samples", "Core ID", "vec_ratio") == [("30", "0.1")] * 2


@pytest.mark.parametrize(
    ("case", "table"),
    [("910a-data-queue", "aicpu"), ("910a-data-queue", "aicpu_mi"), ("910a-sepformer", "aicpu")],
)
def test_real_ai_cpu_records(case, table, tmp_path):
    export(corpus(f"capture/{case}"), tmp_path)
    assert_same_rows(tmp_path / f"{table}.csv", corpus(f"capture/{case}/expected/{table}.csv"))
