"""The program's side of the report. tests/report opens the page in a browser."""

import base64
import json
import re
import zlib

import pytest

from support.dumps import noise, write_dump
from support.program import answer, npuscope, synth
from support.small_profiles import kernel, matmul, write_profile


def part(file, name):
    packed = re.search(f'id="part-{name}">([^<]*)<', file.read_text())[1]
    return json.loads(zlib.decompress(base64.b64decode(packed)))


def column(table, name):
    index = [column["name"] for column in table["columns"]].index(name)
    return [row[index] for row in table["rows"]]


def test_of_many_ranks_the_slow_one_and_each_stage_are_in_detail(tmp_path):
    synth("training", tmp_path / "job", "--pp", 2, "--dp", 6, "--slow-rank", 9, "--memory")
    pages = [tmp_path / f"{threads}.html" for threads in (1, 3)]
    for page in pages:
        facts = answer("report", tmp_path / "job", "-o", page, "--threads", page.stem, status=(0, 1))
    assert pages[0].read_bytes() == pages[1].read_bytes()
    assert part(page, "manifest")["ranks"] == [0, 6, 9]
    assert "3 of 12 ranks" in facts["notes"][0]


def test_layers_are_of_one_step_even_without_step_marks(tmp_path):
    synth("training", tmp_path / "job", "--layers", 3, "--micro-batches", 1, "--steps", 4, "--no-step-marks")
    npuscope("report", "job", cwd=tmp_path)
    runs = part(tmp_path / "report.html", "layers")["ranks"][0]["layer_runs"]
    assert column(runs, "layer") == [0, 1, 2, 2, 1, 0]


def test_operators_past_the_limit_still_add_up(tmp_path):
    kernels = [kernel("Add", 2, name=f"add{serial}") for serial in range(17_000)]
    npuscope("report", write_profile(tmp_path / "run", kernels), cwd=tmp_path)
    names = part(tmp_path / "report.html", "operators-0")["name"]
    assert len(names["rows"]) < len(kernels) == sum(column(names, "count"))


def test_a_chosen_step_keeps_its_own_counters(tmp_path):
    run = write_profile(tmp_path / "run", [matmul(10, mac=0.2)], [matmul(30, mac=0.8)])
    npuscope("report", run, "--step", 2, cwd=tmp_path)
    types = part(tmp_path / "report.html", "operators-0")["type"]
    assert (column(types, "total_ms"), column(types, "aic_mac_ratio")) == ([0.03], [0.8])


def test_a_divergence_is_a_finding(tmp_path):
    for side, factor in (("target", 2), ("golden", 1)):
        write_dump(tmp_path / side, [("Torch.relu", [noise(1)], noise(2) * factor)], task="tensor")
    npuscope("report", "target", "golden", cwd=tmp_path, status=1)
    assert column(part(tmp_path / "report.html", "entries")["entries"], "result") == ["error"]
    npuscope("report", "golden", cwd=tmp_path)
    histograms = column(part(tmp_path / "report.html", "trends")["samples"], "histogram")
    assert [sum(map(int, counts.split())) for counts in histograms] == [noise(1).size] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "-o", "notes.txt"], "ends in .html"),
        (["run", "-o", "run/report.html"], "into the input"),
        (["run", "dump"], "two of a kind"),
        (["dump", "--devices", 8], "needs one profile"),
        (["nowhere"], "nowhere"),
    ],
)
def test_bad_usage_writes_nothing(tmp_path, arguments, message):
    write_profile(tmp_path / "run", [matmul(10)])
    write_dump(tmp_path / "dump", [("Torch.relu", [noise(1)], noise(2))])
    assert message in npuscope("report", *arguments, cwd=tmp_path, status=2).stderr
    assert not list(tmp_path.rglob("*.html"))
