"""Exports of *_ascend_pt folders: a real one without FRAMEWORK, and made-up ones with it."""

import json
import random
import shutil
import struct
from collections import Counter

import pytest

from support.captures import export, kinds, make_capture, nanoseconds
from support.databases import select
from support.program import answer, assert_same_rows, corpus, npuscope, read_csv
from support.samples import add_samples
from support.timelines import read_chrome

JOB = ["--framework", "--layers", 2, "--steps", 3, "--tp", 2]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root = tmp_path_factory.mktemp("made")
    ops = make_capture(root / "a_ascend_pt", *JOB)
    export(root / "a_ascend_pt", root / "out")
    return root / "a_ascend_pt", root / "out", ops


@pytest.fixture
def copy(made, tmp_path):
    return shutil.copytree(made[0], tmp_path / "a_ascend_pt")


def tagged(tag, data):
    return struct.pack("<HI", tag, len(data)) + data


def untagged(data):
    while data:
        tag, size = struct.unpack_from("<HI", data)
        yield tag, data[6 : 6 + size]
        data = data[6 + size :]


def rewrite(path, change):
    path.write_bytes(b"".join(tagged(tag, change(record)) for tag, record in untagged(path.read_bytes())))


def columns(path, *names):
    return [tuple(row[name] for name in names) for row in read_csv(path)]


def test_real_profile_equals_torch_npus(tmp_path):
    case = corpus("capture/910b-qwen-inference")
    expected = case / "expected/ASCEND_PROFILER_OUTPUT"
    export(next(case.glob("*_ascend_pt")), tmp_path)
    ours, theirs = (read_csv(folder / "kernel_details.csv") for folder in (tmp_path, expected))
    assert list(ours[0]) == list(theirs[0])
    assert_same_rows(tmp_path / "kernel_details.csv", expected / "kernel_details.csv")
    (ours,), (theirs,) = (read_csv(folder / "step_trace_time.csv") for folder in (tmp_path, expected))
    assert list(ours) == list(theirs)
    assert [float(cell or -1) for cell in ours.values()] == pytest.approx(
        [float(cell or -1) for cell in theirs.values()], abs=0.01
    )
    ours, theirs = (read_chrome(folder / "trace_view.json") for folder in (tmp_path, expected))
    for process in ("Ascend Hardware", "Overlap Analysis"):
        for mine, event in zip(ours.on(process), theirs.on(process), strict=True):
            # Calls are numbered in another order.
            assert (mine[:5], mine.args | {"connection_id": 0}) == (
                event[:5],
                event.args | {"connection_id": 0},
            )


def test_each_kernel_has_its_step_and_its_operator(made):
    _, output, ops = made
    steps = [row["Step Id"] for row in read_csv(output / "kernel_details.csv")]
    assert steps == [step for step in "123" for _ in range(len(ops) // 3)]
    calls = [
        row
        for row in read_csv(output / "call_device_time.csv")
        if row["Name"].startswith(("aten::", "c10d::"))
    ]
    times = [(nanoseconds(row["Device Start(us)"]), nanoseconds(row["Device Duration(us)"])) for row in calls]
    assert times == [op[2:] for op in ops]
    idle = {
        row["Kernels"] + row["Device Start(us)"]
        for row in read_csv(output / "call_device_time.csv")
        if row["Name"] == "empty_tensor"
    }
    assert idle == {"0"}


def test_ranges_include_what_autograd_launched(made):
    _, output, ops = made
    totals = Counter()
    for name, time in columns(output / "range_device_time.csv", "Name", "Device Duration(us)"):
        totals[name.partition("#")[0]] += nanoseconds(time)
    assert totals["ProfilerStep"] == totals["forward"] + totals["backward"] == sum(op[3] for op in ops)
    assert totals["backward"] > 0


def test_step_times_add_up_to_the_span(made):
    _, output, ops = made
    parts = columns(output / "step_trace_time.csv", "Computing", "Communication(Not Overlapped)", "Free")
    assert sum(nanoseconds(cell) for row in parts for cell in row) == ops[-1][2] + ops[-1][3] - ops[0][2]


def test_blocks_belong_to_the_operator_that_queued_the_work(made):
    blocks = read_csv(made[1] / "operator_memory.csv")
    assert {row["Name"].partition("::")[0] for row in blocks} == {"aten", "c10d"}
    assert sum(row["Release Time(us)"] == "" for row in blocks) == 8
    components = Counter(row["Component"] for row in read_csv(made[1] / "memory_record.csv"))
    assert components["PTA"] == components["PTA+GE"] > components["WORKSPACE"] > 0


def test_without_a_task_queue(tmp_path):
    ops = make_capture(tmp_path / "a_ascend_pt", *JOB, "--no-task-queue")
    export(tmp_path / "a_ascend_pt", tmp_path / "out", "--tables", "operator_details")
    own = columns(tmp_path / "out/operator_details.csv", "Device Self Duration(us)")
    assert [time for (cell,) in own if (time := nanoseconds(cell))] == [op[3] for op in ops]


@pytest.mark.parametrize("database", [False, True])
def test_export_in_place_reads_back_alike(copy, database):
    sql = 'SELECT Name, "Host Total Duration(us)", "Device Total Duration(us)" FROM operator_details'
    before = answer("query", copy, sql)["rows"], answer("layers", copy)["ranks"][0]["layers"]
    export(copy, copy / "ASCEND_PROFILER_OUTPUT", "--format", "db" if database else "csv")
    assert (answer("query", copy, sql)["rows"], answer("layers", copy)["ranks"][0]["layers"]) == before
    assert before[1] == 2


def test_communication_goes_by_step(made):
    steps = json.loads((made[1] / "communication.json").read_text())
    matrix = json.loads((made[1] / "communication_matrix.json").read_text())
    assert list(steps) == list(matrix) == ["step1", "step2", "step3"]
    assert sum(len(step["collective"]) - 1 for step in steps.values()) == sum(
        "hcom" in op[1] for op in made[2]
    )


def test_databases(made, tmp_path):
    export(made[0], tmp_path, "--format", "db")
    assert [
        row["step"] for row in select(tmp_path / "analysis.db", "SELECT step FROM StepTraceTime")
    ] == list("123")
    sql = "SELECT 1 FROM CONNECTION_IDS JOIN CANN_API USING (connectionId)"
    assert len(select(tmp_path / "ascend_pytorch_profiler_0.db", sql)) == len(made[2])


def test_one_step(made, tmp_path):
    export(made[0], tmp_path, "--step", 2)
    wanted = ("Step Id", "Name", "Start Time(us)")
    assert columns(tmp_path / "kernel_details.csv", *wanted) == [
        row for row in columns(made[1] / "kernel_details.csv", *wanted) if row[0] == "2"
    ]
    assert read_csv(tmp_path / "step_trace_time.csv")[0]["Step"] == "2"
    assert len(read_csv(tmp_path / "operator_details.csv")) * 3 == len(
        read_csv(made[1] / "operator_details.csv")
    )


def test_a_bare_capture_has_only_msprofs_tables(made, tmp_path):
    tables = {file["table"] for file in export(next(made[0].glob("PROF_*")), tmp_path)["files"]}
    assert "op_summary" in tables
    assert not tables & {"kernel_details", "step_trace_time", "trace_view", "communication"}


@pytest.mark.parametrize(("size", "tags"), [(58, {2: 3, 3: 4, 4: 5, 8: 8}), (57, {2: 3, 3: 4, 4: 5, 8: 6})])
def test_older_operator_records(made, copy, tmp_path, size, tags):
    rewrite(
        copy / "FRAMEWORK/torch.op_range",
        lambda old: old[:size] + b"".join(tagged(tags[tag], text) for tag, text in untagged(old[58:])),
    )
    export(copy, tmp_path / "out")
    assert read_csv(tmp_path / "out/operator_details.csv") == read_csv(made[1] / "operator_details.csv")


@pytest.mark.parametrize(
    "kept", [[(0, 58), (59, 77)], [(0, 58), (59, 60), (61, 77)], [(0, 40), (56, 58), (61, 77)]]
)
def test_older_memory_records(made, copy, tmp_path, kept):
    rewrite(
        copy / "FRAMEWORK/torch.memory_usage", lambda old: b"".join(old[start:end] for start, end in kept)
    )
    export(copy, tmp_path / "out")
    wanted = ("Name", "Size(KB)", "Allocation Time(us)", "Release Time(us)")
    assert columns(tmp_path / "out/operator_memory.csv", *wanted) == columns(
        made[1] / "operator_memory.csv", *wanted
    )


@pytest.mark.parametrize("lost", ["profiler_info_0.json", "PROF_*"])
def test_either_clock_places_the_records(made, copy, tmp_path, lost):
    next(copy.glob(lost)).rename(tmp_path / "elsewhere")
    export(copy, tmp_path / "out", status=3 if lost == "PROF_*" else 0)
    wanted = ("Name", "Host Start(us)")
    assert columns(tmp_path / "out/call_device_time.csv", *wanted) == columns(
        made[1] / "call_device_time.csv", *wanted
    )


@pytest.mark.parametrize(
    "name", ["op_range", "op_mark", "memory_usage", "gc_record", "python_tracer_func", "python_tracer_hash"]
)
def test_a_cut_file_loses_only_its_tail(made, copy, tmp_path, name):
    path = copy / f"FRAMEWORK/torch.{name}"
    path.write_bytes(path.read_bytes()[:-5])
    (loss,) = export(copy, tmp_path / "out", status=3)["losses"]
    assert (loss["kind"], loss["file"]) == ("cut_tail", str(path))
    assert loss["offset"] + loss["count"] == path.stat().st_size
    assert len(read_csv(tmp_path / "out/kernel_details.csv")) == len(made[2])


def test_reading_resumes_after_damage(made, copy, tmp_path):
    path = copy / "FRAMEWORK/torch.op_range"
    data = path.read_bytes()
    path.write_bytes(data[:5000] + b"\xff" * 400 + data[5400:])
    assert "damaged_bytes" in kinds(export(copy, tmp_path / "out", status=3))
    lost = len(read_csv(made[1] / "operator_details.csv")) - len(
        read_csv(tmp_path / "out/operator_details.csv")
    )
    assert 0 < lost <= 7


@pytest.mark.parametrize("seed", range(3))
def test_random_damage_leaves_valid_files(copy, tmp_path, seed):
    chance = random.Random(seed)
    for path in sorted((copy / "FRAMEWORK").iterdir()):
        data = bytearray(path.read_bytes())
        for _ in range(len(data) // 200 + 1):
            data[chance.randrange(len(data))] = chance.randrange(256)
        path.write_bytes(data)
    export(copy, tmp_path / "out", status=3)
    export(copy, tmp_path / "out", "--format", "db", status=3)
    assert read_chrome(tmp_path / "out/trace_view.json").on("Python")


def test_each_rank_has_a_status(made, tmp_path):
    for rank in range(3):
        folder = shutil.copytree(made[0], tmp_path / f"job/w{rank}_ascend_pt")
        (folder / "profiler_info_0.json").rename(folder / f"profiler_info_{rank}.json")
    (tmp_path / "job/w1_ascend_pt/FRAMEWORK/torch.op_mark").write_bytes(b"cut")
    for part in (tmp_path / "job/w2_ascend_pt").glob("[PF]*"):
        shutil.rmtree(part)
    result = export(tmp_path / "job", tmp_path / "out", status=3)
    assert [rank["status"] for rank in result["ranks"]] == ["whole", "partial", "failed"]


def test_bytes_do_not_depend_on_threads(made, tmp_path):
    export(made[0], tmp_path, "--threads", 1)
    for path in made[1].iterdir():
        assert path.read_bytes() == (tmp_path / path.name).read_bytes(), path.name


def test_an_earlier_parse_outlives_its_records(copy):
    output = copy / "ASCEND_PROFILER_OUTPUT"
    export(copy, output)
    before = (output / "operator_details.csv").read_bytes()
    shutil.rmtree(copy / "FRAMEWORK")
    assert "only copy" in npuscope("export", copy, "-o", output, status=2).stderr
    assert (output / "operator_details.csv").read_bytes() == before


def test_the_captures_memory_and_ranges_join_the_frameworks(copy, tmp_path):
    add_samples(next(copy.glob("PROF_*")))
    output = tmp_path / "out"
    export(copy, output, status=(0, 3))
    samples = columns(output / "memory_record.csv", "Component", "Total Allocated(MB)", "Total Reserved(MB)")
    assert samples[0] == ("APP", "", "1.0")
    first = [row[0] for row in samples].index("GE")
    before, engine, both = (float(row[1]) for row in samples[first - 1 : first + 2])
    assert both == before + engine
    block = read_csv(output / "operator_memory.csv")[-1]
    assert (block["Name"], block["Duration(us)"], block["Release Total Allocated(MB)"]) == (
        "cann::Conv",
        "200.000",
        "0.0",
    )
    assert float(read_csv(output / "npu_module_mem.csv")[0]["Total Reserved(MB)"]) == 4 / 1024

    plain = next(row for row in read_csv(output / "range_device_time.csv") if row["Name"] == "plain")
    start = nanoseconds(plain["Host Start(us)"])
    launches = [
        event for event in read_chrome(output / "trace_view.json").on("CANN") if event.name == "Node@launch"
    ]
    assert int(plain["Kernels"]) == sum(start <= event.start < start + 100_000 for event in launches) > 0
