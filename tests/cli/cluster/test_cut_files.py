"""Communication files that break off give the operators before the break."""

import json
import shutil

import pytest

from support.program import answer, corpus, synth


def operators(path):
    (step,) = json.loads(path.read_text()).values()
    return [name for ops in step.values() for name in ops if not name.startswith("Total")]


def results(folder, status=0):
    result = answer("cluster", folder, status=status)
    return result, [loss["kind"] for loss in result.pop("losses")]


@pytest.mark.parametrize("name", ["communication.json", "communication_matrix.json"])
@pytest.mark.parametrize("where", ["in the name", "in the figures", "after an inner brace"])
def test_a_cut_file_equals_one_with_only_its_whole_operators(tmp_path, name, where):
    synth("training", tmp_path, "--dp", 2, "--tp", 2, "--layers", 2, "--no-kernels")
    path = min(tmp_path.rglob(name))
    text, names = path.read_text(), operators(path)
    lost = names[len(names) // 2 :]
    start = text.index(json.dumps(lost[0]))
    brace = text.index("}", start)
    path.write_text(text[: {"in the name": start + 5, "in the figures": brace - 1}.get(where, brace + 1)])
    of_cut, losses = results(tmp_path, status=3)
    assert losses == ["cut_communication"]

    path.write_text(text[:start].rstrip(", \n") + "}}}")
    assert results(tmp_path) == (of_cut, [])
    path.write_text(text)
    assert results(tmp_path)[0] != of_cut


def test_a_file_without_a_whole_operator_is_unreadable(tmp_path):
    synth("training", tmp_path, "--dp", 2, "--layers", 1)
    path = min(tmp_path.rglob("communication.json"))
    path.write_text(path.read_text()[:60])
    assert results(tmp_path, status=3)[1] == ["unreadable_file"]


def test_the_database_stands_in_for_a_cut_file(tmp_path):
    folder = shutil.copytree(
        corpus("training/alexnet-ddp-db-level1"), tmp_path / "job", copy_function=shutil.copyfile
    )
    whole, _ = results(folder)
    output = min(folder.rglob("analysis.db")).parent
    output.chmod(0o755)
    (output / "communication.json").write_text('{"step1": {"collective": {"hcom_allReduce__1_0_1@1": {}, "hc')
    assert results(folder, status=3) == (whole, ["cut_communication"])
