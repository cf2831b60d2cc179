"""Our tables against those that the vendor's msprof wrote for the same captures."""

import shutil

import pytest

from support.captures import CASES, DIFFERING_COLUMNS, export, kinds
from support.program import ROOT, assert_same_rows, corpus, npuscope, read_csv

TABLES = ["op_summary", "op_statistic", "task_time", "api_statistic", "communication_statistic"]
RECORDED = ["310b-addcmul", "310b-no-device-op", "310b-no-node-info", "310b-scattersub", "910a-data-queue"]
RECORDED += ["910a-sepformer", "910b-div-level1", "910b-matmul-8400", "910b-mixed-kernels"]
RECORDED += ["910b-qwen-inference", "910b-torch-add"]
SETS = ["arithmeticutilization", "l2cache", "memory", "memoryaccess", "memoryl0", "memoryub"]
SETS += ["pipeutilization", "resourceconflictratio"]


def capture_of(case):
    return next(corpus(f"capture/{case}").glob("**/PROF_*"))


@pytest.mark.parametrize("case", RECORDED + [f"made-{name}" for name in SETS])
def test_corpus(case, tmp_path):
    export(capture_of(case), tmp_path)
    for table in TABLES:
        expected = corpus(f"capture/{case}/expected/{table}.csv")
        if expected.exists():
            assert_same_rows(tmp_path / expected.name, expected)
        else:
            assert not (tmp_path / expected.name).exists()


def test_impossible_counters_are_withheld_and_listed(tmp_path):
    case = "910b-eye-garbage-counters"
    assert kinds(export(capture_of(case), tmp_path, status=3)) == {"impossible_counters"}
    for expected in corpus(f"capture/{case}/expected").glob("*.csv"):
        assert_same_rows(tmp_path / expected.name, expected, "--ignore", "^ai[cv]|^cube")
    (row,) = read_csv(tmp_path / "op_summary.csv")
    assert {cell for name, cell in row.items() if name.startswith(("ai", "cube"))} == {"N/A"}


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("310b-no-device-op", "still running, or had failed"),
        ("310b-no-node-info", "no kernel with a name"),
        ("910a-data-queue", "before 2023"),
    ],
)
def test_says_why_there_are_no_operators(case, reason, tmp_path):
    assert reason in npuscope("export", capture_of(case), "-o", tmp_path).stdout
    assert reason in npuscope(capture_of(case)).stdout


@pytest.mark.parametrize("case", CASES)
def test_what_the_corpus_lacks(case, tmp_path):
    shutil.unpack_archive(ROOT / f"tests/data/capture/{case}.tar.xz", tmp_path)
    export(tmp_path / "PROF_made_up", tmp_path / "ours", *CASES[case][1])
    for expected in (tmp_path / "expected").iterdir():
        ignored = DIFFERING_COLUMNS.get((case, expected.stem), "")
        assert_same_rows(tmp_path / "ours" / expected.name, expected, "--ignore", ignored)
