"""Timelines against those that the vendor's msprof wrote for the same captures."""

import shutil

import pytest

from support.program import answer, corpus
from support.timelines import assert_same_flows, assert_same_slices, load_json, read_timeline

CASES = ["910b-div-level1", "910b-mixed-kernels", "910b-eye-garbage-counters", "made-pipeutilization"]
# The vendor's Python engine computes times in doubles.
PYTHON_NOISE_NS = 400


def capture_of(case):
    return next(corpus(f"capture/{case}").glob("**/PROF_*"))


def expected_file(case):
    return corpus(f"capture/{case}/expected/msprof.json")


def timeline(case, path):
    answer("timeline", capture_of(case), "-o", path)
    return read_timeline(path)


@pytest.mark.parametrize("name", ["a.json", "a.json.gz", "a.pftrace"])
@pytest.mark.parametrize("case", CASES)
def test_every_form_has_the_vendors_events(case, name, tmp_path):
    ours, theirs = timeline(case, tmp_path / name), read_timeline(expected_file(case))
    assert_same_slices(ours.slices, theirs.slices)
    assert_same_flows(ours.flows, theirs.flows)
    assert [sample.value for sample in ours.samples] == [sample.value for sample in theirs.samples]
    assert all(abs(a.time - b.time) <= 2 for a, b in zip(ours.samples, theirs.samples, strict=True))


@pytest.mark.parametrize("case", CASES)
def test_vendor_form(case, tmp_path):
    capture = shutil.copytree(capture_of(case), tmp_path / "PROF_copy")
    (path,) = answer("msprof", "export", "timeline", "-dir", capture)["files"]
    ours, theirs = read_timeline(path), read_timeline(expected_file(case))
    assert_same_slices(ours.slices, theirs.slices)
    assert_same_flows(ours.flows, theirs.flows)

    def forms(events):
        # The vendor repeats the frequency's samples and metadata.
        kept = [event for event in events if event["ph"] not in "CM"]
        kept += {(e["name"], e["pid"], e["tid"]): e for e in events if e["ph"] == "M"}.values()
        return sorted((e["ph"], e["pid"], sorted((key, str(type(e[key]))) for key in e)) for e in kept)

    assert forms(load_json(path)) == forms(load_json(expected_file(case)))


def test_310b(tmp_path):
    ours, theirs = timeline("310b-addcmul", tmp_path / "a.json"), read_timeline(expected_file("310b-addcmul"))
    assert_same_slices(ours.slices, theirs.slices, PYTHON_NOISE_NS)
    # That engine starts an arrow inside the launch, and not at its start.
    assert_same_flows([flow[1:] for flow in ours.flows], [flow[1:] for flow in theirs.flows], PYTHON_NOISE_NS)
    assert {sample.value for sample in ours.samples} == {sample.value for sample in theirs.samples}


def test_910a(tmp_path):
    case = "910a-data-queue"
    ours, theirs = timeline(case, tmp_path / "a.json"), read_timeline(expected_file(case))
    # Copies repeat their times as text, and the vendor's also say when the device received them.
    for event in ours.slices + theirs.slices:
        for key in ("Receive Time", "Start Time", "End Time"):
            event.args.pop(key, None)
    assert_same_slices(ours.on("Ascend Hardware"), theirs.slices, PYTHON_NOISE_NS)


def test_device_events_of_torch_npu(tmp_path):
    case = "910b-qwen-inference"
    ours = timeline(case, tmp_path / "a.pftrace")
    theirs = read_timeline(corpus(f"capture/{case}/expected/ASCEND_PROFILER_OUTPUT/trace_view.json"))
    for process in ("Ascend Hardware", "Overlap Analysis"):
        assert_same_slices(ours.on(process), theirs.on(process))
    # That release drew no arrow to a wait for an event.
    waits = sum(event.name == "EVENT_WAIT" for event in ours.slices)
    assert len(ours.flows) == len(theirs.flows) + waits


@pytest.mark.parametrize("case", ["910b-div-level1", "910b-mixed-kernels", "made-pipeutilization"])
def test_protobuf_takes_a_tenth(case, tmp_path):
    size = answer("timeline", capture_of(case), "-o", tmp_path / "a.pftrace")["bytes"]
    assert size <= expected_file(case).stat().st_size / 10
