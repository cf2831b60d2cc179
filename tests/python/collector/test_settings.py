"""config.json, and the life of a debugger."""

import json
import os
import re

import pytest
import torch
import torch.nn.functional as F

import npuscope
from npuscope.pytorch import PrecisionDebugger, seed_all
from support.program import corpus
from support.recording import Transformer, read, record, run_script, unit, write_config

RELEASE_1_0_1 = {
    **{"task": "statistics", "rank": [], "step": [], "level": "L1", "seed": 1234, "is_deterministic": False},
    **{"enable_dataloader": False, "acl_config": "acl.json"},
    "tensor": {
        "scope": [],
        "list": [],
        "data_mode": ["all"],
        "backward_input": ["g.npy"],
        "file_format": "npy",
    },
    "statistics": {"scope": [], "list": [], "data_mode": ["all"], "summary_mode": "statistics"},
    "overflow_check": {"overflow_num": 1, "overflow_nums": 1, "check_mode": "all"},
    "free_benchmark": {"fuzz_device": "npu", "pert_mode": "improve_precision", "handler_type": "check"}
    | {
        "fuzz_level": "L1",
        "fuzz_stage": "forward",
        "if_preheat": False,
        "preheat_step": 15,
        "max_sample": 20,
    },
}
TODAY = {
    **{"rank": ["0-3"], "step": [0, "2", "4-5"], "extra_info": True, "async_dump": True, "precision": "high"},
    **{"risk_level": "ALL", "dump_enable": True, "custom_op_namespaces": ["_C_ascend"]},
    "statistics": {"tensor_list": [], "slice": [], "request_id": None, "summary_mode": "summary"},
    "tensor": {"bench_path": "", "diff_nums": -1},
    "acc_check": {"white_list": []},
}


@pytest.mark.parametrize("config", [RELEASE_1_0_1, TODAY])
def test_every_key_of_both_releases(tmp_path, config):
    assert "Functional.linear.0.backward" in record(tmp_path / "dump", **config)


def test_the_configs_of_real_dumps(tmp_path):
    for path in corpus("accuracy").glob("*/config.json"):
        with PrecisionDebugger(path, dump_path=tmp_path / path.parent.name, model=(model := Transformer())):
            model()
        assert read(tmp_path / path.parent.name)["level"] == json.loads(path.read_text())["level"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"levle": "L1"}, "no key 'levle'.*level"),
        ({"level": "L3"}, "level cannot be 'L3'.*L0, L1, mix"),
        ({"task": "sums"}, "task cannot be 'sums'.*statistics, md5, tensor"),
        ({"step": ["5-3"]}, "step cannot be"),
        ({"rank": [-1]}, "rank cannot be"),
        ({"seed": True}, "seed cannot be True"),
        ({"tensor": {"lst": []}}, "in tensor: there is no key 'lst'.*list"),
        ({"statistics": {"data_mode": ["inputs"]}}, "data_mode cannot be.*input, output"),
        ({"statistics": {"scope": ["linear"]}}, "whole entry names"),
        ({"statistics": {"scope": ["Module.head.Linear.forward.0"]}}, "level L1 does not record"),
        ({"overflow_check": {"overflow_num": 0}}, "overflow_num cannot be 0"),
        ({"level": "L2", "acl_config": "acl.json"}, "acl_config.*hardware"),
        ({"task": "nan_check"}, "NPU's overflow register"),
        ({"dump_path": ""}, "dump_path is missing"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, config, message):
    with pytest.raises(npuscope.UsageError, match=message):
        PrecisionDebugger(write_config(tmp_path / "dump", **config))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_by_a_windows_editor(tmp_path, encoding):
    path = tmp_path / "config.json"
    path.write_text(
        json.dumps({"dump_path": str(tmp_path / "转储"), "level": "l1"}, ensure_ascii=False), encoding
    )
    with PrecisionDebugger(path):
        torch.ones(1)
    assert read(tmp_path / "转储")["level"] == "L1"


@pytest.mark.parametrize(
    ("level", "options", "expected"),
    [
        (
            "L1",
            {"scope": ["Functional.linear.2.forward", "Functional.linear.3.forward"]},
            ["Functional.linear.2.forward", "Functional.gelu.0.forward", "Functional.linear.3.forward"],
        ),
        ("L1", {"scope": ["Functional.gelu.1.backward"]}, ["Functional.gelu.1.backward"]),
        (
            "L1",
            {"list": ["gelu"], "data_mode": ["backward"]},
            ["Functional.gelu.1.backward", "Functional.gelu.0.backward"],
        ),
        (
            "mix",
            {"list": ["blocks.1.act"], "data_mode": "forward"},
            ["Functional.gelu.1.forward", "Module.blocks.1.act.GELU.forward.0"],
        ),
        (
            "L0",
            {"scope": ["Module.blocks.1.Block.backward.0"] * 2, "list": ["GELU", "Block."]},
            ["Module.blocks.1.act.GELU.backward.0", "Module.blocks.1.Block.backward.0"],
        ),
    ],
)
def test_scope_and_list(tmp_path, level, options, expected):
    assert list(record(tmp_path / "dump", level=level, statistics=options)) == expected


def test_data_mode_risk_level_and_structure(tmp_path):
    entries = record(tmp_path / "outputs", statistics={"data_mode": ["output"]}, risk_level="FOCUS")
    assert {tuple(entry) for entry in entries.values()} == {("output",)}
    assert "Tensor.masked_fill.0.forward" in entries and "Tensor.view.0.forward" not in entries
    core = {name.split(".")[1] for name in record(tmp_path / "core", risk_level="CORE", extra_info=False)}
    assert core == {"embedding", "layer_norm", "linear", "matmul"}
    assert [path.name for path in unit(tmp_path / "core").iterdir()] == ["dump.json"]
    assert record(tmp_path / "structure", task="structure")["Module.head.Linear.forward.0"] == {}


def test_tensor_list_slices_and_requests(tmp_path):
    options = {"tensor_list": ["exp"], "slice": [{"dim": 1, "end": 2, "size": 4}], "request_id": "b"}
    debugger = PrecisionDebugger(write_config(tmp_path / "dump", statistics=options))
    x = torch.arange(20.0).view(5, 4)
    debugger.start(scheduled_tokens={"a": 2, "b": 3})
    x.neg().exp()
    debugger.step()
    negated, raised = (entry["input_args"][0] for entry in read(tmp_path / "dump")["data"].values())
    assert (negated["shape"], negated["Min"], negated["Max"]) == ([3, 2], 8, 17)
    assert "data_name" in raised and "data_name" not in negated


def test_steps_pauses_ranks_and_tokens(tmp_path):
    model = Transformer()
    debugger = PrecisionDebugger(write_config(tmp_path / "dump", step=["11-12"], rank=[3]))
    debugger.set_init_step(10)
    for step in range(10, 14):
        PrecisionDebugger.start(model, token_range=[1, 1] if step == 12 else None, rank_id=3)
        losses = [model() for _ in range(3)]
        PrecisionDebugger.stop()
        losses[0].exp()
        PrecisionDebugger.start()
        losses[0].log()
        PrecisionDebugger.step()
    assert sorted(str(it.relative_to(tmp_path)) for it in tmp_path.glob("dump/*/*")) == [
        "dump/step11/rank3",
        "dump/step12/rank3",
    ]
    for step, passes in ((11, 3), (12, 1)):
        names = " ".join(read(tmp_path / "dump", step=step)["data"])
        assert [names.count(it) for it in ("cross_entropy", "Tensor.exp.", "Tensor.log.")] == [passes, 0, 1]
    PrecisionDebugger.close()
    PrecisionDebugger(write_config(tmp_path / "other", rank=[3])).start(rank_id=2)
    assert not (tmp_path / "other").exists()


def test_one_debugger_in_a_process(tmp_path):
    first = PrecisionDebugger(dump_path=tmp_path, level="L0")
    assert PrecisionDebugger() is first
    with pytest.warns(UserWarning, match="keeps its settings"):
        assert PrecisionDebugger(dump_path=tmp_path / "other") is first
    with pytest.raises(npuscope.UsageError, match="level L0 needs the model"):
        first.start()


def test_dump_enable_is_read_again(tmp_path):
    debugger = PrecisionDebugger(write_config(tmp_path / "dump", dump_enable=False))
    with debugger:
        os.utime(write_config(tmp_path / "dump", dump_enable=True), (1, 1))
    with debugger:
        torch.ones(1)
    assert [path.name for path in (tmp_path / "dump").iterdir()] == ["step1"]


def test_enable_dataloader_makes_a_step_of_each_batch(tmp_path):
    PrecisionDebugger(write_config(tmp_path / "dump", enable_dataloader=True))
    for batch in torch.utils.data.DataLoader(torch.arange(4.0), batch_size=2):
        batch.sum()
    sums = [
        read(tmp_path / "dump", step=step)["data"]["Tensor.sum.0.forward"]["output"][0]["Max"]
        for step in (0, 1)
    ]
    assert sums == [1, 5]


def test_dumps_are_private_and_never_overwritten(tmp_path):
    root = tmp_path / "dump"
    record(root, task="tensor")
    assert {path.stat().st_mode & 0o077 for path in [root, *root.rglob("*")]} == {0}
    (root / "step0").rename(root / "step7")
    before = read(root, step=7)
    with pytest.raises(npuscope.OutputError, match=re.escape(f"{root}/step7") + ".*earlier run"):
        PrecisionDebugger(dump_path=root).start()
    assert read(root, step=7) == before and not (root / "step0").exists()


def test_a_folder_takes_its_rank_once_that_is_known(tmp_path):
    debugger = PrecisionDebugger(task="tensor", dump_path=tmp_path)
    debugger.start()
    torch.ones(1)
    debugger.start(rank_id=5)
    debugger.step()
    assert read(tmp_path)["dump_data_dir"] == str(tmp_path / "step0/rank5/dump_tensor_data")


def test_seed_all(tmp_path):
    seed_all(7)
    first = F.dropout(torch.ones(50))
    seed_all(7)
    assert torch.equal(F.dropout(torch.ones(50)), first)
    with pytest.raises(npuscope.UsageError, match="seed cannot be -1"):
        seed_all(-1)
    source = """
        import torch
        from npuscope.pytorch import seed_all

        seed_all(mode=True, rm_dropout=True)
        layer, x = torch.nn.TransformerEncoderLayer(8, 2, dropout=0.5), torch.randn(4, 2, 8)
        assert torch.equal(layer(x), layer(x)) and torch.are_deterministic_algorithms_enabled()
    """
    run_script(tmp_path, source)
