"""The Python functions, against the program's own answers."""

import gc
import inspect
import math
import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import openpyxl
import pytest

import npuscope
from npuscope import _core, commands
from support.program import answer, corpus, read_csv, synth

ENDLESS_SQL = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training") / "job"
    synth("training", folder, "--dp", 2)
    return folder


@pytest.fixture
def capture():
    return next(corpus("capture/910b-mixed-kernels").glob("PROF_*"))


def as_json(value):
    if isinstance(value, dict):
        return {key: as_json(member) for key, member in value.items()}
    if isinstance(value, list | npuscope.Table):
        return [as_json(item) for item in value]
    return pytest.approx(value, abs=0.051) if isinstance(value, float) else value


def test_every_command_and_option_has_its_function():
    for name, _, options in _core.describe_commands():
        assert name in commands.__all__, "run ./run format"
        parameters = inspect.signature(getattr(npuscope, name)).parameters
        defaults = {keyword.removesuffix("_"): it.default for keyword, it in parameters.items()}
        assert set(defaults) == {option["keyword"] for option in options} | {"threads"}, "run ./run format"
        for option in options:
            assert defaults[option["keyword"]] in (option["default"], None, inspect.Parameter.empty)


def test_a_result_holds_what_the_program_prints(training):
    result = npuscope.open(training).layers(rank=1, threads=1)
    assert as_json({**result.facts, "losses": result.losses}) == answer("layers", training, "--rank", 1)
    assert result.ranks[0].layers == result["ranks"][0]["layers"] > 0
    assert not result.is_finding and "layers" in str(result)
    with pytest.raises(AttributeError, match="no 'rank_s' among .*ranks"):
        _ = result.rank_s


def test_open_tells_profiles_from_dumps(capture):
    assert isinstance(npuscope.open(capture), npuscope.Profile)
    assert isinstance(npuscope.open(corpus("graph-dump/alexnet-gpu-bin/sync_trans_true")), npuscope.Dump)
    case = corpus("accuracy/eps_stats_mix")
    result = npuscope.open(case / "target").compare(npuscope.open(str(case / "golden")))
    assert result.is_finding and result.origin.name == "Functional.layer_norm.2.forward"


def test_columns_equal_the_exported_table(capture, tmp_path):
    profile = npuscope.open(capture)
    profile.export(tmp_path, tables="op_summary")
    rows, table = read_csv(tmp_path / "op_summary.csv"), profile.table("op_summary")
    assert "op_summary" in profile.tables and len(table) == len(rows)
    assert table["Op Name"].tolist() == [row["Op Name"] for row in rows]
    assert table["Task ID"].dtype == np.int64
    assert table["Task Duration(us)"].tolist() == [float(row["Task Duration(us)"]) for row in rows]
    starts = [int(row["Task Start Time(us)"].strip().replace(".", "")) for row in rows]
    assert table.nanoseconds("Task Start Time(us)").tolist() == starts
    assert (
        table[-1]["Op Name"] == list(table)[-1]["Op Name"] == table[-3:][2]["Op Name"] == rows[-1]["Op Name"]
    )
    with pytest.raises(KeyError, match="no column 'name'.*Op Name"):
        table["name"]


def test_columns_are_not_copied_and_outlive_their_table(training):
    table = npuscope.open(training).table("op_summary")
    column, frame = table["Task Duration(us)"], table.to_pandas()
    assert column is table["Task Duration(us)"] and not column.flags.owndata and not column.flags.writeable
    assert list(frame.columns) == table.columns
    del table
    gc.collect()
    assert np.array_equal(frame["Task Duration(us)"], column)
    frame.loc[0, "Task Duration(us)"] = -1
    assert column[0] > 0


def test_a_table_joins_the_ranks(training):
    profile = npuscope.open(training)
    whole, parts = profile.table("op_summary"), [profile.table("op_summary", rank=rank) for rank in (0, 1)]
    assert whole["rank"].tolist() == [0] * len(parts[0]) + [1] * len(parts[1])
    for name in ("Op Name", "Task Start Time(us)"):
        assert whole[name].tolist() == [*parts[0][name], *parts[1][name]]
    with pytest.raises(npuscope.UsageError, match="no table 'ops'.*op_summary"):
        profile.table("ops")


def test_missing_and_mixed_cells(training):
    sql = "SELECT 1 AS a, 1 AS b, 'x' AS c, 1 AS a UNION ALL SELECT NULL, 2, 3, 4"
    rows = npuscope.query(training, sql).rows
    assert math.isnan(rows["a"][1]) and rows["b"].dtype == np.int64 and rows["c"].tolist() == ["x", 3]
    assert rows[1].c == 3 and rows.to_pandas().shape == (2, 4)
    assert npuscope.query(training, "SELECT 1 AS a WHERE 0").rows["a"].shape == (0,)


def test_text_stays_text_in_a_notebook(training):
    result = npuscope.query(training, """SELECT '<script>' AS "<b>" """)
    for html in (result._repr_html_(), result.rows._repr_html_()):
        assert "<table>" in html and "&lt;script&gt;" in html and "<script>" not in html and "<b>" not in html
    assert "<table>" in npuscope.open(training)._repr_html_()


def test_errors_are_typed(training, tmp_path):
    with pytest.raises(npuscope.InputError, match="nowhere"):
        npuscope.open(tmp_path / "nowhere")
    with pytest.raises(npuscope.InputError, match="no capture, profile or dump"):
        npuscope.open(tmp_path)
    with pytest.raises(npuscope.UsageError, match="format cannot be 'pdf'.*csv"):
        npuscope.export(training, tmp_path, format="pdf")
    with pytest.raises(npuscope.UsageError, match="rank cannot be 'first'"):
        npuscope.layers(training, rank="first")
    (tmp_path / "file").touch()
    with pytest.raises(npuscope.OutputError, match="file"):
        npuscope.export(training, tmp_path / "file/out")


def test_losses_are_listed_shown_and_warned_of(tmp_path):
    whole = corpus("accuracy/clean_stats_mix/golden/step0/rank0/dump.json").read_bytes()
    (tmp_path / "dump.json").write_bytes(whole[: len(whole) // 2])
    with pytest.warns(npuscope.LossWarning, match="dump.json") as warned:
        result = npuscope.overflow(tmp_path)
    assert warned[0].filename == __file__
    assert result.losses[0].kind in str(result) and result.losses[0].kind in result._repr_html_()


def test_other_threads_run_meanwhile_and_ctrl_c_ends_the_work(training):
    # A shell starts its background jobs with SIGINT ignored, and Python keeps that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer can only fire while the GIL is free.
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        npuscope.query(training, ENDLESS_SQL)
    assert time.monotonic() - start >= 0.2
    assert npuscope.query(training, "SELECT 7 AS n").rows[0].n == 7


def test_import_brings_neither_torch_nor_pandas():
    check = "import sys, npuscope; assert not {'torch', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_analyse_writes_into_each_ranks_folder(capture, tmp_path):
    folders = [tmp_path / f"host_{rank}_20260101_ascend_pt" for rank in range(2)]
    for folder in folders:
        shutil.copytree(capture, folder / capture.name)
    for _ in range(2):
        assert len(npuscope.analyse(str(tmp_path))) == 2
    assert all(read_csv(folder / "ASCEND_PROFILER_OUTPUT/api_statistic.csv") for folder in folders)
    with pytest.raises(npuscope.InputError, match="no raw capture"):
        npuscope.analyse(corpus("accuracy/eps_stats_mix"))


@pytest.mark.parametrize("is_full", [False, True])
def test_compare_as_msprobe_has_it(tmp_path, is_full):
    case = corpus("accuracy/v101_eps_stats_mix")
    target, golden = (next((case / run).rglob("dump.json")) for run in ("target", "golden"))
    paths = {
        "npu_json_path": target,
        "bench_json_path": golden,
        "stack_json_path": target.with_name("stack.json"),
    }
    input_param = {key: str(path) for key, path in paths.items()} | {"is_print_compare_log": True}
    npuscope.compare(input_param, str(tmp_path), stack_mode=is_full, auto_analyze=is_full, fuzzy_match=False)
    header = next(openpyxl.load_workbook(*tmp_path.glob("compare_result_*.xlsx")).active.values)
    assert header[0] == "NPU Name" and ("NPU_Stack_Info" in header) == is_full
    advice = [path.read_text() for path in tmp_path.glob("advisor_*.txt")]
    assert ["Functional.layer_norm.2.forward" in text for text in advice] == [True] * is_full


def test_compare_distributed(tmp_path):
    case = corpus("accuracy/ranks2_scale_stats_l1")
    result = npuscope.compare_distributed(case / "target/step0", case / "golden/step0", tmp_path)
    assert (result.origin.rank, result.origin.name) == (1, "Functional.gelu.1.forward")
    assert len(list(tmp_path.glob("compare_result_rank*.xlsx"))) == 2
