import json

import numpy as np
import pytest

from support.npy_dumps import write_step
from support.program import answer, corpus, npuscope

CUBE = np.random.default_rng(1).normal(size=(3, 4, 50)).astype(np.float32)


@pytest.fixture
def dump(tmp_path):
    root = tmp_path / "dump"
    write_step(root, 0, {"Default/Add-op1": CUBE, "Default/Add-op2": [1], "fc.weight": [1, 2, 4]})
    write_step(root, 1, {"Default/BiasAdd-op1": [5]})
    write_step(root, 2, {"fc.weight": [1.5, 2, 0]})
    return root


def test_statistics_and_histogram_agree_with_numpy(dump):
    result = answer("tensor", dump, "Add-op1", "--bins", 7)
    assert (result["step"], result["dtype"], result["shape"]) == (0, "float32", [3, 4, 50])
    wide = CUBE.astype(np.float64)
    expected = {"max": wide.max(), "min": wide.min(), "mean": wide.mean(), "abs_mean": abs(wide).mean()}
    expected |= {"sd": wide.std(ddof=1), "l2_norm": np.linalg.norm(wide), "negative_count": (wide < 0).sum()}
    assert {name: result["statistics"][name] for name in expected} == pytest.approx(expected, rel=1e-12)
    assert [row["count"] for row in result["histogram"]] == np.histogram(wide, 7)[0].tolist()
    assert "█" in npuscope("tensor", dump, "Add-op1").stdout


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[0, :, 2:10]", CUBE[0, :, 2:10]),
        ("-1,1", CUBE[-1, 1]),
        ("[:, 3, -2:99]", CUBE[:, 3, -2:]),
        ("1,2,3", CUBE[1, 2, 3]),
        ("[1:, :2, :1]", CUBE[1:, :2, :1]),
        ("[2:1]", CUBE[2:1]),
    ],
)
def test_a_slice_is_shown_or_exported(dump, tmp_path, text, expected):
    shown = answer("tensor", dump, "Default/Add-op1:0", f"--slice={text}")
    assert [row["value"] for row in shown["slice"]] == expected.ravel().tolist()
    npuscope("tensor", dump, "Add-op1", f"--slice={text}")
    npuscope("tensor", dump, "Add-op1.output.0", f"--slice={text}", "-o", tmp_path / "part.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "part.npy"), expected, strict=True)


def test_change_and_trend(dump):
    result = answer("tensor", dump, "fc.weight", "--change", "--slice", ":", "--tolerance", 0.2, "--trend")
    change = result["change"]
    assert (change["since"], change["changed_count"], change["max_abs_change"]) == (0, 1, 4)
    assert change["abs_mean_update_ratio"] == pytest.approx(4.5 / 7)
    assert (change["previous"]["max"], change["difference"]["min"], change["difference"]["max"]) == (4, -4, 0)
    triples = [(row["previous"], row["value"], row["difference"]) for row in result["slice"]]
    assert triples == [(1, 1.5, 0), (2, 2, 0), (4, 0, -4)]
    assert [(row["step"], row["max"]) for row in result["trend"]] == [(0, 4), (2, 2)]
    assert result["trend"][1]["abs_mean_update_ratio"] == change["abs_mean_update_ratio"]
    assert result["absent_steps"] == [1]


def test_a_change_to_nan_is_not_shown_as_no_change(tmp_path):
    write_step(tmp_path, 0, {"w": np.float32([1, 2, 3])})
    write_step(tmp_path, 1, {"w": np.float32([1, np.nan, np.nan])})
    assert "2 elements whose difference is NaN" in npuscope("tensor", tmp_path, "w", "--change").stdout


def test_unsigned_differences_do_not_wrap(tmp_path):
    write_step(tmp_path, 0, {"mask": np.uint8([200])})
    write_step(tmp_path, 1, {"mask": np.uint8([1])})
    assert answer("tensor", tmp_path, "mask", "--since", 0)["change"]["difference"]["min"] == -199


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Add-op1", "--step", 1], "absent from step 1"),
        (["Mul-op7"], "absent from every dumped step"),
        (["Add-op1:input:0"], "absent"),
        (["Add"], "matches 2 tensors"),
        (["Add-op1", "--change"], "absent from every earlier step"),
        (["Add-op1", "--slice", "3"], "outside an axis of length 3"),
        (["Add-op1", "--slice", "0,0,0,0"], "more axes"),
        (["Add-op1", "--slice", "::2"], "without steps"),
        (["fc.weight", "--tolerance", 2], "from 0 to 1"),
        ([], "NAME"),
    ],
)
def test_what_cannot_be_shown_is_explained(dump, arguments, message):
    assert message in npuscope("tensor", dump, *arguments, status=2).stderr


def test_nothing_is_written_into_the_dump(dump):
    before = sorted(dump.rglob("*"))
    assert "into the input" in npuscope("tensor", dump, "fc.weight", "-o", dump / "w.npy", status=2).stderr
    assert sorted(dump.rglob("*")) == before


def test_a_damaged_tensor_is_absent_and_a_loss_to_the_trend(dump):
    [cut] = write_step(dump, 3, {"fc.weight": [1, 2, 3]})
    cut.write_bytes(cut.read_bytes()[:-1])
    assert npuscope("tensor", dump, "fc.weight", status=2).stdout == ""
    assert answer("tensor", dump, "fc.weight", "--step", 2, "--trend", status=3)["absent_steps"] == [1, 3]


def recorded(name):
    entries = json.loads(corpus(f"graph-dump/backend-goldens/expected/{name}_expected.json").read_text())
    for [entry] in (entry.values() for entry in entries):
        info = entry["tensor_info"]
        direction = "output" if info["is_output"] else "input"
        yield [f"{info['node_name']}:{direction}:{info['slot']}", "--step", info["iteration"]], entry


def test_recorded_statistics():
    dump = corpus("graph-dump/backend-goldens/statistics")
    keys = {"max": "max_vaue", "min": "min_value", "mean": "avg_value", "count": "count"}
    keys |= {
        "negative_count": "neg_zero_count",
        "positive_count": "pos_zero_count",
        "zero_count": "zero_count",
    }
    keys |= {
        "nan_count": "nan_count",
        "negative_inf_count": "neg_inf_count",
        "positive_inf_count": "pos_inf_count",
    }
    *present, (missing, _) = recorded("read_tensors_base_stat")
    for arguments, entry in present:
        found = answer("tensor", dump, *arguments)["statistics"]
        expected = {ours: entry["tensor_stat_info"][theirs] for ours, theirs in keys.items()}
        assert {key: found[key] for key in keys} == pytest.approx(expected, rel=1e-12)
    assert "absent" in npuscope("tensor", dump, *missing, status=2).stderr


@pytest.mark.parametrize(
    ("folder", "name"),
    [("read", "read_tensors"), ("read", "read_tensors_nonexist_node"), ("constant", "read_constant_tensor")],
)
def test_recorded_bytes(tmp_path, folder, name):
    for arguments, entry in recorded(name):
        dump = corpus("graph-dump/backend-goldens") / (
            "statistics" if "Reciprocal" in arguments[0] else folder
        )
        data = bytes(entry["tensor_data"]["data"])
        done = npuscope("tensor", dump, *arguments, "-o", tmp_path / "t.npy", status=0 if data else 2)
        if data:
            exported = np.load(tmp_path / "t.npy")
            assert (exported.tobytes(), list(exported.shape)) == (data, entry["tensor_data"]["shape"])
        else:
            assert "absent" in done.stderr


@pytest.mark.parametrize("folder", ["sync_trans_false", "sync_trans_true"])
def test_raw_files_are_exported_unchanged(tmp_path, folder):
    dump = corpus(f"graph-dump/alexnet-gpu-bin/{folder}")
    for file in dump.glob("*/*/iteration_2/*.bin"):
        node, _, rest = file.name.partition("_output_")
        npuscope(
            "tensor", dump, f"{node.replace('--', '/')}:{rest[0]}", "--step", 2, "-o", tmp_path / "t.npy"
        )
        assert np.load(tmp_path / "t.npy").tobytes() == file.read_bytes()


def test_msprobe_tensors_agree_with_their_records():
    rank = corpus("accuracy/v101_weight_tensor_l1/target")
    [file] = rank.rglob("dump.json")
    for name, entry in list(json.loads(file.read_text())["data"].items())[::3]:
        record = entry["input_args"][0]
        if isinstance(record, dict) and "shape" in record:
            found = answer("tensor", rank, f"{name}.input.0")
            assert found["shape"] == record["shape"]
            ours = [found["statistics"][key] for key in ("max", "min", "mean", "l2_norm")]
            assert ours == pytest.approx(
                [record[key] for key in ("Max", "Min", "Mean", "Norm")], rel=1e-5, abs=1e-6
            )


def test_recorded_statistics_are_shown_without_inventing_elements():
    dump = corpus("accuracy/real_resnet_gpu/target")
    result = answer("tensor", dump, "Functional.conv2d.0.forward")
    assert (
        result["statistics"]["max"] == pytest.approx(4.89029) and result["statistics"]["zero_count"] is None
    )
    done = npuscope("tensor", dump, "Functional.conv2d.0.forward", "--slice", "0", status=2)
    assert "only statistics" in done.stderr
