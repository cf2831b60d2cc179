import json
import shutil
from collections import Counter
from decimal import Decimal

import numpy as np
import openpyxl
import pytest

from support.npy_dumps import write_step
from support.program import answer, corpus, npuscope, read_csv, synth
from support.small_profiles import kernel, write_profile


def rows(path, sql, *options, status=0):
    return answer("query", path, sql, *options, status=status)["rows"]


@pytest.fixture
def profile(tmp_path):
    return write_profile(tmp_path / "in", [kernel("Add", 10), kernel("Mul", 20, gap=5), kernel("Add", 30)])


def test_grouping_a_raw_capture_gives_the_vendors_sums():
    case = corpus("capture/910b-div-level1")
    expected = Counter()
    for row in read_csv(next(case.glob("expected/op_summary*.csv"))):
        expected[row["OP Type"]] += float(row["Task Duration(us)"])
    sql = 'SELECT "OP Type" AS type, sum(task_duration_us) AS us FROM op_summary GROUP BY op_type'
    found = rows(next(case.glob("PROF_*")), sql)
    assert {row["type"]: row["us"] for row in found} == pytest.approx(expected, rel=1e-3)


def test_every_listed_table_and_column_can_be_read():
    capture = next(corpus("capture/made-pipeutilization").glob("PROF_*"))
    listing = answer("query", capture, status=(0, 3))
    assert all(row["meaning"] for row in listing["tables"] + listing["columns"])
    for table in listing["tables"]:
        columns = [row for row in listing["columns"] if row["table"] == table["table"]]
        names = [f'"{name}"' for row in columns for name in (row["column"], row["alias"]) if name]
        found = rows(capture, f'SELECT {", ".join(names)} FROM "{table["table"]}"', status=(0, 3))
        assert len(found) == table["rows"]
    units = {row["column"]: row["unit"] for row in listing["columns"] if row["table"] == "op_summary"}
    assert (units["Task Duration(us)"], units["task_start_time_ns"]) == ("us", "ns")


def test_timestamps_are_exact_in_nanoseconds():
    case = corpus("training/mlp-five-steps")
    starts = [Decimal(row["Start Time(us)"]) for row in read_csv(next(case.rglob("kernel_details.csv")))]
    found = rows(case, "SELECT task_start_time_us AS us, task_start_time_ns AS ns FROM op_summary")
    assert found == [{"us": float(start), "ns": int(start * 1000)} for start in starts]


def test_ranks_share_a_table(tmp_path):
    synth("training", tmp_path, "--dp", 3, "--slow-rank", 1)
    sql = """SELECT rank FROM op_summary WHERE op_type = 'MatMulV3'
             GROUP BY 1 ORDER BY sum(task_duration_us) DESC"""
    assert rows(tmp_path, sql)[0] == {"rank": 1}
    assert "rank" in rows(tmp_path, "SELECT * FROM op_summary LIMIT 1")[0]
    assert rows(tmp_path, sql, "--rank", 2) == [{"rank": 2}]
    assert "rank" not in rows(tmp_path, "SELECT * FROM op_summary LIMIT 1", "--rank", 2)[0]


def test_losses_are_a_table_and_a_broken_rank_stops_nothing(tmp_path):
    synth("training", tmp_path, "--dp", 2)
    for file in sorted(tmp_path.glob("*/ASCEND_PROFILER_OUTPUT"))[0].iterdir():
        file.write_text("garbage")
    assert rows(tmp_path, "SELECT DISTINCT rank FROM op_summary", status=3) == [{"rank": 1}]
    assert rows(tmp_path, "SELECT kind, count FROM losses", status=3) == [{"kind": "broken_rank", "count": 1}]


def test_an_msprobe_dump_equals_its_json():
    target = corpus("accuracy/ranks2_scale_stats_l1/target")
    expected = {}
    for file in target.glob("step0/rank*/dump.json"):
        for name, call in json.loads(file.read_text())["data"].items():
            if name.startswith("Functional.linear") and name.endswith("forward"):
                expected[int(file.parent.name[4:]), name] = call["output"][0]["Max"]
    sql = """SELECT rank, e.name, max FROM entries e JOIN tensors USING (step, rank, entry)
             WHERE op = 'Functional.linear' AND phase = 'forward' AND slot = 'output.0'"""
    assert expected
    assert {(row["rank"], row["name"]): row["max"] for row in rows(target, sql, "--step", 0)} == expected


def test_statistics_of_a_graph_dump_are_computed(tmp_path):
    write_step(tmp_path, 0, {"Default/Add-op1": [1, 3], "Default/Mul-op2": [2, np.inf]})
    write_step(tmp_path, 1, {"Default/Add-op1": [np.nan, 1]})
    assert rows(tmp_path, "SELECT step, mean, has_nan, has_infinity FROM tensors") == [
        {"step": 0, "mean": 2, "has_nan": 0, "has_infinity": 0},
        {"step": 0, "mean": "inf", "has_nan": 0, "has_infinity": 1},
        {"step": 1, "mean": "nan", "has_nan": 1, "has_infinity": 0},
    ]


def test_sql_at_large(profile):
    sql = """-- A comment.
        WITH totals AS (SELECT op_type, sum(task_duration_us) AS us FROM OP_SUMMARY GROUP BY 1)
        SELECT op_type, op_type, sum(us) OVER (ORDER BY us) AS running FROM totals; """
    assert [list(row.items()) for row in rows(profile, sql)] == [
        [("op_type", name), ("op_type_2", name), ("running", us)] for name, us in [("Mul", 20), ("Add", 60)]
    ]
    assert {"name": "op_summary"} in rows(profile, "SELECT name FROM sqlite_master")
    assert rows(profile, "SELECT 1 FROM op_summary WHERE 0") == []


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM op_summary",
        "DROP TABLE op_summary",
        "CREATE TEMP TABLE copy AS SELECT 1",
        "ATTACH 'new.db' AS other",
        "VACUUM INTO 'new.db'",
        "PRAGMA query_only = OFF",
        "SELECT 1; SELECT 2",
        "SELECT load_extension('new.db')",
    ],
)
def test_a_query_can_only_read(profile, tmp_path, sql):
    before = sorted(tmp_path.rglob("*"))
    message = npuscope("query", profile, sql, status=2, cwd=tmp_path).stderr
    assert "only read" in message or "not authorized" in message
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT * FROM operators", "The tables here are op_summary"),
        ('SELECT "Duration" FROM op_summary', "no such column: Duration"),
        ("SELEC 1", "syntax error"),
    ],
)
def test_mistakes_are_named(profile, sql, message):
    assert message in npuscope("query", profile, sql, status=2).stderr


def test_rows_go_to_files_but_never_into_the_input(profile, tmp_path):
    sql = "SELECT '=' || op_type AS text, task_duration_us AS us FROM op_summary LIMIT 1"
    for format_ in ("csv", "json", "xlsx"):
        npuscope("query", profile, sql, "-o", tmp_path / f"rows.{format_}")
    assert read_csv(tmp_path / "rows.csv") == [{"text": "'=Add", "us": "10.0"}]
    assert json.loads((tmp_path / "rows.json").read_text()) == [{"text": "=Add", "us": 10}]
    assert list(openpyxl.load_workbook(tmp_path / "rows.xlsx").active.values) == [
        ("text", "us"),
        ("=Add", 10),
    ]
    lone = shutil.copy(next(profile.rglob("kernel_details.csv")), tmp_path)
    assert "into the input" in npuscope("query", lone, sql, "-o", lone, status=2).stderr
