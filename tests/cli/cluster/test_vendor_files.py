"""The files of `cluster` against those that msprof-analyze wrote for real profiles."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.program import answer, corpus, npuscope, read_csv

QWEN = "qwen3-0.6b-pp2-dp2"
TEXT_CASES = [QWEN, "alexnet-ddp-text-level1", "alexnet-ddp-text-level0", "headers-2023-excerpt"]
DATABASE_CASES = [QWEN, "alexnet-ddp-db-level1"]


def assert_close(actual, expected, place=""):
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys(), place
        for key in expected:
            assert_close(actual[key], expected[key], f"{place}/{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), place
        for ours, theirs in zip(actual, expected, strict=True):
            assert_close(ours, theirs, place)
    elif isinstance(expected, str):
        assert actual == expected, place
    else:
        is_rounded = "Ratio" in place or "Bandwidth(GB/s)" in place
        assert actual == pytest.approx(expected, rel=1e-12, abs=1.1e-4 if is_rounded else 1e-9), place


def plain(cell):
    try:
        return float(cell) if len(str(cell).split(".")[0]) < 18 else cell
    except (TypeError, ValueError):
        return cell or ""


def assert_same_set(actual, expected, tolerance):
    def cells(rows):
        rows = [[plain(row[column]) for column in expected[0]] for row in rows]
        return sorted(rows, key=lambda row: [f"{c:.4g}" if isinstance(c, float) else c for c in row])

    assert list(actual[0]) == list(expected[0])
    assert len(actual) == len(expected)
    for ours, theirs in zip(cells(actual), cells(expected), strict=True):
        assert ours == [
            pytest.approx(c, rel=1e-12, abs=tolerance) if isinstance(c, float) else c for c in theirs
        ]


@pytest.mark.parametrize("case", TEXT_CASES)
def test_text_files_equal_the_vendors(case, tmp_path):
    folder = corpus(f"training/{case}")
    expected = folder / "expected/cluster"
    assert answer("cluster", folder, "-o", tmp_path)["slow_ranks"] == []
    names = {path.name for path in expected.iterdir() if path.name.islower()}
    assert {path.name for path in tmp_path.iterdir()} - {"cluster_analysis.db"} == names

    times = "cluster_step_trace_time.csv"
    assert_same_set(read_csv(tmp_path / times), read_csv(expected / times), 0.002)
    for name in names - {times}:
        ours, theirs = (json.loads((side / name).read_text()) for side in (tmp_path, expected))
        if name == "communication_group.json":
            ours, theirs = (
                {key: sorted(rows, key=str) for key, rows in side.items()} for side in (ours, theirs)
            )
        assert_close(ours, theirs, name)


@pytest.mark.parametrize("case", DATABASE_CASES)
def test_database_equals_the_vendors(case, tmp_path):
    folder = corpus(f"training/{case}")
    npuscope("cluster", folder, "-o", tmp_path)
    with closing(sqlite3.connect(tmp_path / "cluster_analysis.db")) as database:
        database.row_factory = sqlite3.Row
        for table in (folder / "expected/cluster").glob("[A-Z]*.csv"):
            rows = [dict(row) for row in database.execute(f"SELECT * FROM {table.stem}")]
            expected = read_csv(table)
            if table.stem == "ClusterBaseInfo":
                assert json.loads(rows[0]["value"]) == json.loads(expected[0]["value"])
                continue
            # From analysis.db alone the vendor loses the stages and the groups' roles.
            rows = [row for row in rows if row.get("type") != "stage"]
            if table.stem == "CommunicationGroupMapping":
                rows = [{**row, "group_id": "", "pg_name": ""} for row in rows]
            assert_same_set(rows, expected, 0.25 if table.stem == "ClusterStepTraceTime" else 1.1e-4)


def test_raw_capture_gives_the_vendors_communication(tmp_path):
    folder = corpus("capture/made-pipeutilization")
    npuscope("cluster", folder / "PROF_made", "-o", tmp_path, status=(0, 3))
    (steps,) = json.loads((tmp_path / "cluster_communication.json").read_text()).values()
    expected = json.loads((folder / "expected/communication.json").read_text())
    names = [name for name in expected if not name.startswith("Total")]
    assert sorted(names) == sorted(name for name in steps["step"] if not name.startswith("Total"))
    for name in names:
        ours, theirs = steps["step"][name]["0"], expected[name]
        times = "Communication Time Info"
        assert ours[times] == pytest.approx(theirs[times], rel=2e-3, abs=3e-6), name
        for transport, figures in theirs["Communication Bandwidth Info"].items():
            transfer = ours["Communication Bandwidth Info"][transport]
            assert transfer.pop("Size Distribution").keys() == figures.pop("Size Distribution").keys()
            assert transfer == pytest.approx(figures, rel=2e-3, abs=3e-6), name


def test_vendor_form_writes_beside_the_profiles(tmp_path):
    job = shutil.copytree(
        corpus("training/headers-2023-excerpt"), tmp_path / "job", copy_function=shutil.copyfile
    )
    job.chmod(0o755)
    npuscope("msprof-analyze", "cluster", "-d", job, "-m", "communication_matrix", "--force")
    written = {path.name for path in (job / "cluster_analysis_output").iterdir()}
    assert written == {
        "cluster_communication_matrix.json",
        "cluster_step_trace_time.csv",
        "communication_group.json",
    }
    npuscope("msprof-analyze", "-d", job, "-o", tmp_path / "out", "--rank_list", "1")
    rows = read_csv(tmp_path / "out/cluster_analysis_output/cluster_step_trace_time.csv")
    assert [row["Index"] for row in rows] == ["1"]


def test_vendor_compare_and_advisor_write_workbooks(tmp_path):
    profile = corpus("training/mlp-five-steps/worker_ascend_pt")
    steps = ["--base_step", "3", "--comparison_step", "7"]
    npuscope("msprof-analyze", "compare", "-d", profile, "-bp", profile, *steps, "-o", tmp_path)
    npuscope("msprof-analyze", "advisor", "all", "-d", profile, "-l", "en", "-o", tmp_path)
    assert len(list(tmp_path.glob("performance_comparison_result_*.xlsx"))) == 1
    assert len(list(tmp_path.glob("log/mstt_advisor_*.xlsx"))) == 1
