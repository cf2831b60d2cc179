"""Dumps that are cut, damaged, unlike or odd."""

import json
import random
import shutil
import zipfile

import pytest

from support.dumps import compare_calls, compare_runs, noise, write_dump
from support.program import answer, npuscope

X = noise(1)
CALLS = [("Torch.mul", [X * index, 2], X * index * 2) for index in range(1, 6)]


def pair(folder, task="statistics"):
    write_dump(folder / "golden", CALLS, task)
    return write_dump(folder / "target", CALLS, task)


def kinds(found):
    return [loss["kind"] for loss in found["losses"]]


def refusal(folder):
    message = npuscope("compare", folder / "target", folder / "golden", "-o", folder / "out", status=2).stderr
    assert not list(folder.glob("out/*"))
    return message


@pytest.mark.parametrize("past_the_start", [0, 5, 200])
def test_a_cut_dump_gives_its_whole_entries(past_the_start, tmp_path):
    file = pair(tmp_path) / "dump.json"
    text = file.read_text()
    file.write_text(text[: text.index('"Torch.mul.3.forward"') + past_the_start])
    found, rows = compare_runs(tmp_path, status=3)
    assert (kinds(found), found["entries"]["paired"], len(rows)) == (["cut_dump"], 3, 9)


def test_a_damaged_entry_costs_only_itself(tmp_path):
    file = pair(tmp_path) / "dump.json"
    file.write_text(file.read_text().replace('"Max": ', '"Max" ', 1))
    found, _ = compare_runs(tmp_path, status=3)
    assert (kinds(found), found["entries"]["paired"]) == (["damaged_entry"], 4)


def test_random_damage_never_crashes(tmp_path):
    folder = pair(tmp_path)
    (folder / "stack.json").write_text(
        json.dumps({"0": [["Torch.mul.0.forward"], ["File a.py, line 1, in f, \n x"]]})
    )
    (folder / "construct.json").write_text(json.dumps({"Torch.mul.0.forward": ["Module.a.B.forward.0", 0]}))
    choices = random.Random(0)
    for file in list(folder.glob("*.json")) * 15:
        whole = file.read_bytes()
        damaged = bytearray(whole)
        for _ in range(3):
            damaged[choices.randrange(len(whole))] = choices.choice(b'"{}[],:\\0-9eN\xff')
        file.write_bytes(damaged)
        assert answer("compare", tmp_path / "target", tmp_path / "golden", status=(0, 1, 2, 3))
        file.write_bytes(whole)


@pytest.mark.parametrize("damage", ["missing", "cut", "huge", "other size"])
def test_a_bad_tensor_gives_a_row_that_says_so(damage, tmp_path):
    file = pair(tmp_path, "tensor") / "dump_tensor_data" / "Torch.mul.1.forward.output.0.npy"
    whole = file.read_bytes()
    file.unlink()
    spoiled = {
        "cut": whole[:500],
        "huge": whole.replace(b"(16, 32), }" + b" " * 20, b"(99999999999, 9999999999932), }"),
        "other size": whole.replace(b"(16, 32)", b"(16, 16)")[: -16 * 16 * 4],
    }
    if damage in spoiled:
        file.write_bytes(spoiled[damage])
    found, rows = compare_runs(tmp_path, status=3)
    (row,) = [row for row in rows if "missing or damaged" in row["Err_message"]]
    assert (row["Result"], row["Cosine"], kinds(found)) == (
        "not compared",
        "unsupported",
        ["unreadable_tensor"],
    )
    assert file.name in row["Err_message"]


@pytest.mark.parametrize("relative", [True, False])
def test_a_file_name_cannot_lead_outside_the_dump(relative, tmp_path):
    file = pair(tmp_path, "tensor") / "dump.json"
    name = "Torch.mul.0.forward.output.0.npy"
    shutil.copy(file.parent / "dump_tensor_data" / name, tmp_path / "outside.npy")
    file.write_text(
        file.read_text().replace(name, "../../../../outside.npy" if relative else f"{tmp_path}/outside.npy")
    )
    found, _ = compare_runs(tmp_path, status=3)
    assert "outside the dump" in found["losses"][0]["detail"]


@pytest.mark.parametrize("task", ["statistics", "md5"])
def test_different_tasks_are_compared_on_what_they_share(task, tmp_path):
    write_dump(tmp_path / "target", [*CALLS, ("Torch.neg", [X], X * -2)], "tensor")
    write_dump(tmp_path / "golden", [*CALLS, ("Torch.neg", [X], -X)], task)
    found, rows = compare_runs(tmp_path, status=1)
    assert (found["origin"]["name"], found["compared_by"], rows[0]["Max diff"]) == (
        "Torch.neg.0.forward",
        "statistics",
        "0",
    )


def test_nothing_in_common_is_an_error(tmp_path):
    write_dump(tmp_path / "target", CALLS)
    write_dump(tmp_path / "golden", [("Module.fc.Linear", [X], X)])
    assert "in common" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("[1]", "not a JSON object"),
        ('{"task": "statistics"}', 'no "data"'),
        ('{"data": {}}', "in common"),
        pytest.param('{"data": {"a.0.forward": {"output": ' + "[" * 1_000_000, "nested", id="deep"),
    ],
)
def test_what_is_no_dump_is_refused(text, cause, tmp_path):
    (pair(tmp_path) / "dump.json").write_text(text)
    assert cause in refusal(tmp_path)


def test_a_rank_that_is_missing_or_unreadable_is_a_loss(tmp_path):
    for rank in range(3):
        write_dump(tmp_path / "golden", CALLS, rank=rank)
    write_dump(tmp_path / "target", CALLS, rank=0)
    (write_dump(tmp_path / "target", CALLS, rank=1) / "dump.json").write_text("")
    assert kinds(compare_runs(tmp_path, status=3)[0]) == ["unpaired_dump", "unreadable_dump"]


def test_a_dump_as_an_editor_saves_it_reads_the_same(tmp_path):
    file = pair(tmp_path) / "dump.json"
    before = compare_runs(tmp_path)[1]
    edited = tmp_path / "副本 (1).json"
    text = json.dumps(json.loads(file.read_text()), indent="\t", sort_keys=True).replace("\n", "\r\n")
    edited.write_text(text, encoding="utf-8-sig")
    assert answer("compare", edited, tmp_path / "golden")["rows"]["pass"] == len(before)


def test_text_stays_text(tmp_path):
    calls = [("Torch.einsum", ['=HYPERLINK("x"),\n', X], X)]
    _, rows = compare_calls(tmp_path, calls, calls)
    assert rows[0]["NPU max"] == '\'=HYPERLINK("x"),\n'
    npuscope("compare", tmp_path / "target", tmp_path / "golden", "-o", tmp_path / "out", "--xlsx")
    sheet = zipfile.ZipFile(tmp_path / "out" / "compare.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"HYPERLINK" in sheet
    assert b"<f>" not in sheet
