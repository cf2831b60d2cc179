"""export --format db, against the vendor's databases of the same captures."""

import pytest

from support.captures import export, exported_ops, make_capture
from support.databases import assert_same_table, resolved, schema, select
from support.program import corpus, npuscope, synth
from support.samples import add_samples, sample_the_cores

CASES = ["910b-div-level1", "910b-mixed-kernels", "made-pipeutilization", "310b-addcmul", "910a-data-queue"]


def database(source, folder, status=0):
    export(source, folder, "--format", "db", status=status)
    return folder / "msprof.db"


def capture_of(case):
    return next(corpus(f"capture/{case}").glob("PROF_*"))


@pytest.mark.parametrize("case", CASES)
def test_corpus(case, tmp_path):
    path, expected = database(capture_of(case), tmp_path), corpus(f"capture/{case}/expected/msprof.db")
    assert schema(path) == schema(expected)
    ours = resolved(path)
    for name, rows in resolved(expected).items():
        if (case, name) == ("310b-addcmul", "TASK_PMU_INFO"):
            # The vendor's id matches no task there.
            rows = [row | {"globalTaskId": ours["COMPUTE_TASK_INFO"][0]["globalTaskId"]} for row in rows]
        assert_same_table(name, ours[name], rows)


def test_impossible_counters_are_left_out(tmp_path):
    case = "910b-eye-garbage-counters"
    ours = resolved(database(capture_of(case), tmp_path, status=3))
    theirs = resolved(corpus(f"capture/{case}/expected/msprof.db"))
    assert theirs.keys() - ours.keys() == {"TASK_PMU_INFO"}
    for name, rows in ours.items():
        assert_same_table(name, rows, theirs[name])


def test_reads_back_as_the_same_operators(tmp_path):
    ops = make_capture(tmp_path / "PROF_a", "--tp", 2, "--devices", "2,10", "--first-task-id", 65520)
    path = database(tmp_path / "PROF_a", tmp_path / "db")
    assert select(path, "PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    export(path, tmp_path / "csv")
    assert sorted(exported_ops(tmp_path / "csv")) == sorted(ops)


def test_samples_are_in_bytes(tmp_path):
    make_capture(tmp_path / "PROF_a", "--graph", "--ops", 20)
    add_samples(tmp_path / "PROF_a")
    path = database(tmp_path / "PROF_a", tmp_path / "db")

    def values(sql):
        return [tuple(row.values()) for row in select(path, sql)]

    memory = values("SELECT value, ddr, hbm FROM NPU_MEM JOIN STRING_IDS ON id = type ORDER BY 1")
    assert memory == [("app", 0, 1 << 20), ("device", 1024, 1 << 21)]
    assert values("SELECT name, totalReserved FROM NPU_MODULE_MEM JOIN ENUM_MODULE ON id = moduleId") == [
        ("HCCL", 4096)
    ]
    assert values("SELECT hbmId, value, bandwidth FROM HBM JOIN STRING_IDS ON id = type")[-1] == (
        1,
        "read",
        1000 << 20,
    )
    assert values("SELECT txThroughput, rxThroughput FROM HCCS") == [(1000 << 20, 500 << 20)]
    assert values("SELECT txPostAvg, txNonpostLatencyMax, rxCplMin FROM PCIE") == [(2 * 10**9, 3000, None)]
    assert values("SELECT rxByteRate, txErrors FROM NIC UNION SELECT rxByteRate, txErrors FROM ROCE") == [
        (1 << 21, 3)
    ]
    marks = values("SELECT value, endNs - startNs FROM MSTX_EVENTS JOIN STRING_IDS ON id = message")
    assert marks == [("plain", 100_000), ("first half", 150_000)]
    blocks = values("SELECT value, addr, size, totalAllocate FROM NPU_OP_MEM JOIN STRING_IDS ON id = type")
    assert blocks == [("allocate", 0x1000, 2048, 2048), ("release", 0x1000, 2048, 0)]


def test_core_samples(tmp_path):
    make_capture(tmp_path / "PROF_a", "--ops", 5, "--metrics", "PipeUtilization")
    sample_the_cores(tmp_path / "PROF_a")
    path = database(tmp_path / "PROF_a", tmp_path / "db")
    samples = """SELECT coreId, value AS kind, totalCycle FROM SAMPLE_PMU_TIMELINE
        JOIN STRING_IDS ON id = coreType WHERE usage = 50 ORDER BY 1"""
    assert select(path, samples) == [
        {"coreId": 0, "kind": "AIC", "totalCycle": 900_000},
        {"coreId": 30, "kind": "AIV", "totalCycle": 900_000},
    ]
    total = """SELECT t.value FROM SAMPLE_PMU_SUMMARY t JOIN STRING_IDS s ON id = metric
        WHERE s.value IN ('mac_ratio', 'total_time') AND coreId = 0 ORDER BY 1"""
    assert select(path, total) == [{"value": 0.5}, {"value": 1_000_000}]


def test_exported_ranks_get_a_database_each(tmp_path):
    synth("training", tmp_path / "job", "--tp", 2, "--layers", 2)
    export(tmp_path / "job", tmp_path / "db", "--format", "db")
    export(tmp_path / "job", tmp_path / "csv")
    for rank in ("rank_0", "rank_1"):
        export(tmp_path / "db" / rank / "msprof.db", tmp_path / "again")
        assert sorted(exported_ops(tmp_path / "again")) == sorted(exported_ops(tmp_path / "csv" / rank))


def test_tables_cannot_be_chosen(tmp_path):
    done = npuscope("export", tmp_path, "-o", tmp_path, "--format", "db", "--tables", "op_summary", status=2)
    assert "leave out --tables" in done.stderr
