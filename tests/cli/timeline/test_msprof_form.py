"""npuscope in msprof's place."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.captures import make_capture, slices
from support.databases import select
from support.program import BUILD, answer, assert_same_rows, corpus, npuscope, read_csv
from support.samples import add_samples
from support.timelines import read_timeline

OUTPUT = "mindstudio_profiler_output/"
TABLES = ["api_statistic", "communication_statistic", "op_statistic", "op_summary", "step_trace", "task_time"]
SUMMARY = {f"{OUTPUT}{name}.csv" for name in TABLES}
TIMELINE = {OUTPUT + "msprof.json", OUTPUT + "step_trace.json"}
ANALYSIS = {"analyze/communication" + end for end in (".json", "_matrix.json", "_analyzer.db")}


@pytest.fixture
def capture(tmp_path):
    make_capture(tmp_path / "PROF_a", "--graph", "--steps", 4, "--tp", 2)
    return tmp_path / "PROF_a"


@pytest.fixture
def made(tmp_path):
    return shutil.copytree(corpus("capture/made-pipeutilization/PROF_made"), tmp_path / "PROF_made")


def written(capture):
    paths = (path.relative_to(capture) for path in capture.rglob("*") if path.is_file())
    return {re.sub(r"_\d{14}\.", ".", str(path)) for path in paths if not re.match("host|device", str(path))}


def only(capture, pattern):
    (path,) = capture.glob(OUTPUT + pattern)
    return path


@pytest.mark.parametrize(
    ("words", "files"),
    [
        ("export summary -dir {}", SUMMARY),
        ("export summary --collection-dir={} --format json --clear", {n[:-3] + "json" for n in SUMMARY}),
        ("export timeline -dir={}", TIMELINE),
        ("export db -dir {}", {"msprof.db"}),
        ("analyze -dir {} -r communication,communication_matrix", ANALYSIS),
        ("import -dir {} --cluster", set()),
        ("--export=on --output={}", SUMMARY | TIMELINE | {"msprof.db"}),
        ("--export=on --type=db --output={}/.. --clear=on", {"msprof.db"}),
        ("--analyze=on --output={}", ANALYSIS),
        ("--analyze=on --rule=communication --output={}", ANALYSIS - {"analyze/communication_matrix.json"}),
        ("--analyze=on --type=db --output={}", {"analyze/communication_analyzer.db"}),
        ("--parse=on --output={} --python-path=python3", set()),
    ],
)
def test_names_and_places(words, files, capture):
    npuscope("msprof", *(word.format(capture) for word in words.split()))
    assert written(capture) == files


def test_through_a_link_and_for_every_capture(capture, tmp_path):
    other = shutil.copytree(capture, tmp_path / "PROF_b")
    cut = slices(other, "stars_soc")[-1]
    cut.write_bytes(cut.read_bytes()[:-10])
    (tmp_path / "msprof").symlink_to(BUILD / "npuscope")
    command = [tmp_path / "msprof", "--export=on", f"--output={tmp_path}"]
    assert "stars_soc" in subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert written(capture) == written(other) > SUMMARY


def test_marks_have_a_timeline_of_their_own(capture):
    add_samples(capture)
    npuscope("msprof", "export", "timeline", "-dir", capture)
    assert {event.name for event in read_timeline(only(capture, "msprof_tx_*.json")).slices} == {
        "plain",
        "first half",
    }


def test_summary_equals_the_vendors(made):
    npuscope("msprof", "--export=on", f"--output={made}")
    for expected in corpus("capture/made-pipeutilization/expected").glob("*.csv"):
        assert_same_rows(only(made, f"{expected.stem}_*.csv"), expected)


def assert_close(ours, theirs):
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        for key in theirs:
            assert_close(ours[key], theirs[key])
    elif isinstance(theirs, str):
        assert ours == theirs
    else:
        # The vendor keeps fractions of a nanosecond, and start times in doubles.
        is_start = isinstance(theirs, float) and theirs > 1e15
        assert ours == pytest.approx(theirs, rel=0 if is_start else 1e-3, abs=0.5 if is_start else 1e-5)


def test_communication_equals_the_vendors(made):
    npuscope("msprof", "--analyze=on", f"--output={made}")
    for name in ("communication.json", "communication_matrix.json"):
        expected = json.loads(corpus(f"capture/made-pipeutilization/expected/{name}").read_text())
        assert_close(json.loads((made / "analyze" / name).read_text()), expected)
    for table in ("Time", "Bandwidth", "Matrix"):
        rows = select(made / "analyze/communication_analyzer.db", f"SELECT * FROM CommAnalyzer{table}")
        assert {f"{row['hccl_op_name']}@{row['group_name']}" for row in rows} == set(list(expected)[:-1])


def test_query_lists_the_iterations(capture):
    device, host = answer("msprof", "query", "-dir", capture)["rows"]
    assert (device["Dir Name"], device["Model ID"], device["Iteration Number"]) == ("device_0", 1, 4)
    assert sorted(device["Top Time Iteration"].split(",")) == list("1234")
    assert (host["Dir Name"], host["Model ID"]) == ("host", None)
    assert "Top Time Iteration" in npuscope("msprof", "--query=on", f"--output={capture}").stdout


def test_iterations(capture):
    def rows(*flags):
        files = answer("msprof", "export", "summary", "-dir", capture, "--model-id", 1, *flags)["files"]
        return read_csv(next(name for name in files if "op_summary" in Path(name).name))

    second, third = rows("--iteration-id", 2), rows("--iteration-id", 3)
    both = rows("--iteration-id", 2, "--iteration-count", 2)
    assert [(row["Infer ID"], row["Task Start Time(us)"]) for row in both] == [
        (row["Infer ID"], row["Task Start Time(us)"]) for row in second + third
    ]


def test_reports_choose_processes(capture, tmp_path):
    reports = tmp_path / "reports.json"
    reports.write_text(json.dumps({"json_process": {"ascend": True, "cann": False, "overlap_analyse": True}}))
    npuscope("msprof", "export", "timeline", "-dir", capture, "-reports", reports)
    shown = {event.process for event in read_timeline(only(capture, "msprof_*.json")).slices}
    assert shown == {"Ascend Hardware", "Overlap Analysis"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--application=./train --output={}", "needs the NPU"),
        ("--output={} python3 train.py", "needs the NPU"),
        ("--output={} --sys-period=5 --sys-devices=0", "needs the NPU"),
        ("--output={}", "one of --export=on"),
        ("--export=on", "--output"),
        ("export summary -dir {} --model-id 1", "together"),
        ("export summary -dir {} --model-id 1 --iteration-id 9", "iterations 1 to 4"),
        ("query -dir {} --data-type 1", "npuscope cluster"),
    ],
)
def test_refusals(words, message, capture):
    assert message in npuscope("msprof", *(word.format(capture) for word in words.split()), status=2).stderr
    assert not written(capture)
