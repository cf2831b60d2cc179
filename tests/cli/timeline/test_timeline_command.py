"""Merging, cutting and bad input, on made-up profiles."""

import shutil
from collections import defaultdict

import pytest

from support.captures import kinds, make_capture, slices
from support.program import answer, npuscope, read_csv, synth
from support.samples import BEGIN_US, add_samples
from support.timelines import load_json, read_timeline

FORMS = ["a.json", "a.json.gz", "a.pftrace"]


def timeline(source, path, *arguments, status=0):
    facts = answer("timeline", source, "-o", path, *arguments, status=status)
    return facts, read_timeline(path)


def kernels(events):
    return sorted((e.start, e.duration) for e in events.on("Ascend Hardware") if e.track.startswith("Stream"))


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    folder = tmp_path_factory.mktemp("timeline") / "PROF_made_up"
    return folder, make_capture(folder, "--tp", 2, "--steps", 3, "--streams", 2, "--host-threads", 2)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    synth("training", folder, "--tp", 2, "--layers", 2, "--steps", 2)
    return folder


def test_forms_hold_the_same(capture, tmp_path):
    plain, packed, protobuf = (timeline(capture[0], tmp_path / name)[1] for name in FORMS)
    assert plain == packed
    assert [event[:5] for event in plain.slices] == [event[:5] for event in protobuf.slices]
    assert (plain.flows, plain.samples) == (protobuf.flows, protobuf.samples)
    drawn = {(event.start, event.duration) for event in plain.slices}
    assert all((start, duration) in drawn for _, _, start, duration in capture[1])


@pytest.mark.parametrize("name", FORMS)
def test_bytes_do_not_depend_on_threads(name, tmp_path):
    make_capture(tmp_path / "PROF_a", "--steps", 1000, "--ops", 6000)
    for threads in (1, 4):
        facts = answer(
            "timeline", tmp_path / "PROF_a", "-o", tmp_path / f"{threads}{name}", "--threads", threads
        )
    assert (tmp_path / f"1{name}").read_bytes() == (tmp_path / f"4{name}").read_bytes()
    events = read_timeline(tmp_path / f"4{name}")
    assert len(events.slices) + len(events.samples) == facts["events"] > 10_000
    assert len(events.flows) == facts["flows"]


def test_numbers_are_small_and_slices_nest(capture, tmp_path):
    facts = answer("timeline", capture[0], "-o", tmp_path / "a.json")
    content = load_json(tmp_path / "a.json")
    assert content["baseTimeNanoseconds"] == facts["base_time_ns"]
    events = [event for event in content["traceEvents"] if event["ph"] != "M"]
    assert 0 <= min(event["ts"] for event in events) < 1000
    for phase in "sf":
        ids = [event["id"] for event in events if event["ph"] == phase]
        assert len(set(ids)) == len(ids) == facts["flows"]
        assert max(ids) < len(events)
    open_ends = defaultdict(list)
    for event in (event for event in events if event["ph"] == "X"):
        ends = open_ends[event["pid"], event["tid"]]
        while ends and ends[-1] <= event["ts"]:
            ends.pop()
        assert not ends or event["ts"] + event["dur"] <= ends[-1]
        ends.append(event["ts"] + event["dur"])


@pytest.mark.parametrize("name", ["a.json", "a.pftrace"])
def test_slices_that_overlap_keep_their_times(name, tmp_path):
    rows = [(f'k{index} "é"\\', 1_700_000_000_000_000 + index, 40 + index % 3) for index in range(100)]
    lines = ['"{}",Add,AI_CORE,{},{},3'.format(text.replace('"', '""'), *times) for text, *times in rows]
    header = "Name,Type,Accelerator Core,Start Time(us),Duration(us),Stream ID"
    (tmp_path / "kernel_details.csv").write_text("\n".join([header, *lines, ""]), encoding="utf-8")
    _, events = timeline(tmp_path / "kernel_details.csv", tmp_path / name)
    drawn = {(e.name, e.start // 1000, e.duration // 1000, e.track) for e in events.on("Ascend Hardware")}
    assert drawn == {(*row, "Stream 3") for row in rows}


@pytest.mark.parametrize("name", ["a.json", "a.pftrace"])
def test_samples_and_marks(name, tmp_path):
    make_capture(tmp_path / "PROF_a", "--graph", "--ops", 20)
    add_samples(tmp_path / "PROF_a")
    events = timeline(tmp_path / "PROF_a", tmp_path / name)[1]
    assert ("NPU MEM", "APP hbm(KB)", (BEGIN_US + 2000) * 1000, 1024) in events.samples
    marks = {(e.track, e.name, e.start // 1000 - BEGIN_US, e.duration // 1000) for e in events.on("made_up")}
    assert marks == {
        ("Thread 4242", "plain", 1100, 100),
        ("Thread 4242", "first half", 1300, 150),
        ("On the device", "first half", 1400, 300),
    }
    assert [(start[1], end[1]) for start, end in events.flows if start[0] == "made_up"] == [
        ("Thread 4242", "On the device")
    ]


def test_overlap_adds_up_to_the_span(capture, tmp_path):
    states = timeline(capture[0], tmp_path / "a.json")[1].on("Overlap Analysis")
    parts = [event for event in states if event.name != "Communication"]
    assert {event.name for event in parts} == {"Computing", "Communication(Not Overlapped)", "Free"}
    span = max(e.start + e.duration for e in parts) - min(e.start for e in parts)
    assert sum(event.duration for event in parts) == span


@pytest.mark.parametrize("name", ["a.json", "a.pftrace"])
def test_ranks_share_one_clock(name, job, tmp_path):
    facts, merged = timeline(job, tmp_path / name)
    assert [rank["rank"] for rank in facts["ranks"]] == [0, 1]
    for rank in (0, 1):
        alone = timeline(job, tmp_path / name, "--rank", rank)[1]
        prefix = f"Rank {rank}: "
        own = [
            e._replace(process=e.process.removeprefix(prefix)) for e in merged.slices if prefix in e.process
        ]
        assert own == alone.slices


def test_step_of_an_exported_profile(job, tmp_path):
    rows = read_csv(sorted(job.rglob("kernel_details.csv"))[0])
    step = rows[-1]["Step Id"]
    _, events = timeline(job, tmp_path / "a.json", "--rank", 0, "--step", step)
    drawn = kernels(events) + events.on("Communication")
    assert len(drawn) == sum(row["Step Id"] == step for row in rows) < len(rows)


def test_step_keeps_its_launches(tmp_path):
    graph = tmp_path / "PROF_graph"
    make_capture(graph, "--graph", "--steps", 3)
    whole = timeline(graph, tmp_path / "a.json")[1]
    steps = [event for event in whole.slices if "Iteration Time(us)" in event.args]
    step = steps[1]
    part = timeline(graph, tmp_path / "a.json", "--step", step.args["Iteration ID"])[1]
    inside = range(step.start, step.start + step.duration)
    assert kernels(part) == [kernel for kernel in kernels(whole) if kernel[0] in inside]
    assert part.flows == [flow for flow in whole.flows if flow[1][2] in inside]
    assert (
        "has no step 99"
        in npuscope("timeline", graph, "-o", tmp_path / "b.json", "--step", 99, status=2).stderr
    )


def test_window(capture, tmp_path):
    facts, whole = timeline(capture[0], tmp_path / "a.json")
    first, last = (kernels(whole)[index][0] for index in (20, 60))
    times = [(time - facts["base_time_ns"]) / 1e6 for time in (first, last)]
    cut_facts, part = timeline(capture[0], tmp_path / "a.json", "--from", times[0], "--to", times[1])
    assert cut_facts["base_time_ns"] == facts["base_time_ns"]
    assert part.slices == [e for e in whole.slices if e.start <= last and e.start + e.duration >= first]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "a.txt"], ".pftrace"),
        (["-o", "a.json", "--from", 5, "--to", 2], "before"),
        (["-o", "a.json", "--from", "nan"], "no time"),
        (["-o", "a.json", "--from", 1e9], "nothing lies"),
        (["-o", "a.json", "--rank", 7], "no rank 7"),
    ],
)
def test_bad_usage_writes_nothing(arguments, message, capture, tmp_path):
    assert message in npuscope("timeline", capture[0], *arguments, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_input_is_not_overwritten(capture, tmp_path):
    copy = shutil.copytree(capture[0], tmp_path / "PROF_copy")
    (path,) = (
        name for name in answer("msprof", "export", "timeline", "-dir", copy)["files"] if "/msprof_" in name
    )
    for source in (copy, path):
        assert "part of the input" in npuscope("timeline", source, "-o", path, status=2).stderr


def test_damage_is_listed_and_a_broken_rank_stops_no_other(capture, tmp_path):
    for name in ("PROF_a", "PROF_b", "PROF_c"):
        shutil.copytree(capture[0], tmp_path / "in" / name)
    cut = slices(tmp_path / "in/PROF_b", "stars_soc")[-1]
    cut.write_bytes(cut.read_bytes()[:-1000])
    for path in (tmp_path / "in/PROF_c").glob("*/info.json*"):
        path.unlink()
    facts, events = timeline(tmp_path / "in", tmp_path / "a.pftrace", status=3)
    whole, damaged = facts["ranks"]
    assert 0.9 * whole["events"] < damaged["events"] < whole["events"]
    assert {"broken_rank", "cut_tail"} <= kinds(facts)
    assert events.on("Rank 1: Ascend Hardware")
