"""Compares exports of made-up PyTorch profiles with those of torch_npu's own parser.

run_torch_npu.py names the variables that it needs. MSPROF_ANALYZE is the msprof-analyze program.
"""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import openpyxl
import pytest

from support.captures import export, make_capture
from support.databases import schema, select
from support.program import assert_same_rows, read_csv
from support.timelines import read_chrome

NEEDED = {"NPUSCOPE_MSPROF", "NPUSCOPE_TORCH_NPU"}
pytestmark = pytest.mark.skipif(not os.environ.keys() >= NEEDED, reason=f"needs {sorted(NEEDED)}")
needs_msprof_analyze = pytest.mark.skipif("MSPROF_ANALYZE" not in os.environ, reason="needs MSPROF_ANALYZE")
OUTPUT = "ASCEND_PROFILER_OUTPUT"
JOB = ["--framework", "--layers", 1, "--steps", 2]


def parse_twice(root, kind, *arguments):
    ours, theirs = root / "ours/a_1_20260101_ascend_pt", root / "theirs/a_1_20260101_ascend_pt"
    make_capture(ours, *JOB, *arguments)
    shutil.copytree(ours, theirs)
    export(ours, ours / OUTPUT, "--format", "db" if kind == "db" else "csv")
    subprocess.run([sys.executable, Path(__file__).with_name("run_torch_npu.py"), theirs, kind], check=True)
    return ours / OUTPUT, theirs / OUTPUT


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    return parse_twice(tmp_path_factory.mktemp("text"), "text", "--tp", 2)


@pytest.fixture(scope="module", params=[[], ["--no-task-queue"]], ids=["queue", "no-queue"])
def alone(request, tmp_path_factory):
    """Without collectives: of a launch with several tasks, the vendor links only the first."""
    return parse_twice(tmp_path_factory.mktemp("alone"), "text", *request.param)


@pytest.fixture(scope="module")
def databases(tmp_path_factory):
    return parse_twice(tmp_path_factory.mktemp("databases"), "db", "--tp", 2)


def run_cluster(output):
    job = output.parents[1]
    subprocess.run([os.environ["MSPROF_ANALYZE"], "cluster", "-d", job, "-m", "all", "--force"], check=True)
    return job / "cluster_analysis_output"


def leaves(tree, path=()):
    if isinstance(tree, dict | list):
        items = tree.items() if isinstance(tree, dict) else enumerate(tree)
        return {key: leaf for name, item in items for key, leaf in leaves(item, (*path, name)).items()}
    return {path: tree}


def near(values, **tolerance):
    return {key: it if type(it) is str else pytest.approx(it, **tolerance) for key, it in values.items()}


def numbers(row):
    def cell(text):
        try:
            return float(text)
        except ValueError:
            return text

    return {name: cell(text) for name, text in row.items()}


@pytest.mark.parametrize("table", ["kernel_details", "op_statistic", "api_statistic"])
def test_tables_from_the_capture(text, table):
    assert_same_rows(*(folder / f"{table}.csv" for folder in text))


def assert_same_cells(paths, noise):
    ours, theirs = map(read_csv, paths)
    assert list(ours[0]) == list(theirs[0])
    for mine, expected in zip(ours, theirs, strict=True):
        assert numbers(mine) == near(numbers(expected), abs=noise, rel=0)


@pytest.mark.parametrize("table", ["operator_details", "operator_memory", "memory_record"])
def test_tables_from_the_framework(alone, table):
    assert_same_cells((folder / f"{table}.csv" for folder in alone), noise=0.001)


def test_step_times(text):
    # The vendor holds a step's ends as microseconds since 1970 in a double.
    assert_same_cells((folder / "step_trace_time.csv" for folder in text), noise=0.5)


@pytest.mark.parametrize("name", ["communication.json", "communication_matrix.json"])
def test_communication(text, name):
    ours, theirs = (leaves(json.loads((folder / name).read_text())) for folder in text)
    assert {key: ours.get(key) for key in theirs} == near(theirs, rel=1e-3, abs=1e-6)
    assert {key[2] for key in ours.keys() - theirs.keys()} <= {"Total Op Info"}


def test_framework_events_and_arrows(alone):
    ours, theirs = (read_chrome(folder / "trace_view.json") for folder in alone)
    for process in ("Python", "Python GC"):
        assert [event[2:] for event in ours.on(process)] == [event[2:] for event in theirs.on(process)] != []
    mine, expected = ({flow for flow in it.flows if flow[0][0] == "Python"} for it in (ours, theirs))
    assert mine == expected != set()


def test_databases(databases):
    value = "(SELECT value FROM STRING_IDS WHERE id = {}) AS {}".format
    queries = [
        f"""SELECT startNs, endNs, globalTid, {value("name", "n")}, sequenceNumber, fwdThreadId, type,
            {value("inputShapes", "s")}, {value("inputDtypes", "t")} FROM PYTORCH_API""",
        """SELECT a.startNs, c.startNs AS launch FROM PYTORCH_API a
            JOIN CONNECTION_IDS k ON k.id = a.connectionId
            JOIN CANN_API c ON c.connectionId = k.connectionId""",
        """SELECT startNs, value, stackDepth FROM PYTORCH_API JOIN PYTORCH_CALLCHAINS c ON c.id = callchainId
            JOIN STRING_IDS s ON s.id = stack""",
        f"SELECT *, {value('name', 'text')} FROM OP_MEMORY",
        f"SELECT *, {value('component', 'text')} FROM MEMORY_RECORD",
        *(f"SELECT * FROM {table}" for table in ("STEP_TIME", "GC_RECORD", "RANK_DEVICE_MAP")),
    ]
    for sql in queries:
        tables = [select(folder / "ascend_pytorch_profiler_0.db", sql) for folder in databases]
        ours, theirs = (Counter(str(row | {"name": 0, "component": 0}) for row in rows) for rows in tables)
        assert ours == theirs != Counter(), sql
    ours, theirs = (select(folder / "analysis.db", "SELECT * FROM StepTraceTime") for folder in databases)
    for mine, expected in zip(ours, theirs, strict=True):
        assert mine["computing"] == pytest.approx(expected["computing"], abs=0.5)


@needs_msprof_analyze
def test_msprof_analyze_answers_alike(text):
    results = [run_cluster(folder) for folder in text]
    assert_same_cells((folder / "cluster_step_trace_time.csv" for folder in results), noise=0.5)
    for name in ("cluster_communication.json", "cluster_communication_matrix.json"):
        ours, theirs = (leaves(json.loads((folder / name).read_text())) for folder in results)
        assert ours == near(theirs, rel=1e-3, abs=1e-6)


@needs_msprof_analyze
def test_msprof_analyze_reads_the_databases_alike(databases):
    ours, theirs = (run_cluster(folder) / "cluster_analysis.db" for folder in databases)
    assert schema(ours) == schema(theirs)
    sql = "SELECT * FROM ClusterCommunicationTime ORDER BY step, hccl_op_name"
    for mine, expected in zip(select(ours, sql), select(theirs, sql), strict=True):
        assert mine == near(expected, rel=1e-3, abs=1e-6)


def workbook_of(command, output, folder):
    """The cells that msprof-analyze writes about a profile, which `compare` also takes as its baseline."""
    folder.mkdir()
    profile = output.parent
    arguments = ["advisor", "all"] if command == "advisor" else ["compare", "-bp", profile]
    subprocess.run(
        [os.environ["MSPROF_ANALYZE"], *arguments, "-d", profile, "-o", folder, "--force"], check=True
    )
    book = openpyxl.load_workbook(next(folder.rglob("*.xlsx")))
    cells = {(sheet.title, cell.coordinate): cell.value for sheet in book for row in sheet for cell in row}
    return {place: it for place, it in cells.items() if it is not None and str(profile) not in str(it)}


@needs_msprof_analyze
@pytest.mark.parametrize("command", ["advisor", "compare"])
def test_msprof_analyze_advises_and_compares_alike(alone, command, tmp_path):
    ours, theirs = (workbook_of(command, output, tmp_path / str(n)) for n, output in enumerate(alone))
    assert len(ours) > 20
    assert ours == near(theirs, rel=1e-3)
