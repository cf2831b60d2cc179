"""Recording changes no bit of a run."""

import copy
import json
import pickle
import signal

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from npuscope.pytorch import PrecisionDebugger
from support.recording import Transformer, read, record, run_script, unit, write_config


class InPlace(nn.Module):
    """Changes views and modules' outputs in place, and sums many gradients into one tensor."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.conv, self.norm, self.act = nn.Conv1d(4, 4, 3), nn.BatchNorm1d(4), nn.ReLU(inplace=True)
        self.fc, self.same = nn.Linear(6, 6), nn.Identity()
        self.register_buffer("x", torch.randn(5, 4, 8))

    def forward(self):
        x = self.act(self.norm(self.conv(self.x)))
        y = self.act(self.fc(x)).clone()
        y += self.same(x) * 0.3 + self.fc(x) * x
        y[:, 0] = x[:, 1]
        y[:, 2].mul_(1.7).add_(F.dropout(x[:, 3]))
        return (y.float().square() + x.tanh()).mean()


MODELS = {
    "plain": lambda: Transformer(dropout=0.2),
    "reentrant_checkpoints": lambda: Transformer(dropout=0.2, reentrant=True),
    "checkpoints": lambda: Transformer(dropout=0.2, reentrant=False),
    "in_place": InPlace,
}
CONFIGS = {
    "mix": {"level": "mix"},
    "tensors": {"task": "tensor", "level": "mix"},
    "overflow": {"task": "overflow_check"},
    "stability": {"task": "free_benchmark", "free_benchmark": {"pert_mode": "add_noise"}},
    "backward_stability": {"task": "free_benchmark", "free_benchmark": {"fuzz_stage": "backward"}},
}


def train(model, autocast, debugger=None):
    optimizer = torch.optim.AdamW(model.parameters(), foreach=True)
    history = []
    for _ in range(2):
        if debugger:
            debugger.start(model)
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=autocast):
            loss = model()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        if debugger:
            debugger.stop()
            debugger.step()
        history += [loss.detach(), *(parameter.grad.clone() for parameter in model.parameters())]
    return [*history, *model.state_dict().values(), torch.get_rng_state()]


@pytest.mark.parametrize("autocast", [False, True])
@pytest.mark.parametrize("config", CONFIGS)
@pytest.mark.parametrize("model", MODELS)
def test_losses_and_gradients_are_bit_identical(tmp_path, model, config, autocast):
    expected = train(MODELS[model](), autocast)
    debugger = PrecisionDebugger(write_config(tmp_path / "dump", **CONFIGS[config]))
    for ours, plain in zip(train(MODELS[model](), autocast, debugger), expected, strict=True):
        assert torch.equal(ours, plain)
    assert bool(read(tmp_path / "dump", step=1)["data"]) == (config in ("mix", "tensors"))


def test_inference_keeps_its_fused_path(tmp_path):
    layer, x, results = nn.TransformerEncoderLayer(8, 2, batch_first=True).eval(), torch.randn(4, 3, 8), []
    with torch.inference_mode():
        entries = record(tmp_path / "dump", lambda: results.append(layer(x)))
        assert torch.equal(results[0], layer(x))
    assert list(entries) == ["Torch._transformer_encoder_layer_fwd.0.forward"]


def test_each_use_of_a_cached_autocast_weight_has_its_own_gradient(tmp_path):
    layer, x = nn.Linear(4, 4, bias=False), torch.ones(2, 3, 4)

    def work():
        with torch.autocast("cpu", torch.bfloat16):
            (layer(x).sum() + layer(2 * x).sum()).backward()

    entries = record(tmp_path / "dump", work)
    assert [entries[f"Functional.linear.{n}.backward"]["output"][-1]["Max"] for n in (0, 1)] == [6, 12]


def test_nothing_stays_attached_while_idle(tmp_path):
    model = Transformer()
    debugger = PrecisionDebugger(dump_path=tmp_path, level="mix", step=[1])
    for step in range(3):
        debugger.start(model)
        assert torch.overrides.has_torch_function_unary(model.text) == (step == 1)
        assert bool(model.head._forward_hooks) == (step == 1)
        model().backward()
        debugger.stop()
        debugger.step()
    assert not model.head.weight._post_accumulate_grad_hooks


def test_a_watched_model_can_be_copied_and_errors_pass_through(tmp_path):
    model = Transformer()

    def work():
        assert torch.equal(pickle.loads(pickle.dumps(model))(), copy.deepcopy(model)())
        with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
            model.head(torch.ones(3, 3))
        torch.ones(1).cos()

    record(tmp_path / "dump", work, model, level="mix")
    assert read(tmp_path / "dump", "construct.json")["Tensor.cos.0.forward"] is None


def test_two_gloo_ranks(tmp_path):
    source = """
        import sys, torch, torch.distributed as dist, torch.multiprocessing as processes
        from torch.distributed._tensor import DTensor, Shard, init_device_mesh
        from support.recording import Transformer
        from npuscope.pytorch import PrecisionDebugger

        class SumGradient(torch.autograd.Function):
            forward = staticmethod(lambda context, x: x.clone())

            @staticmethod
            def backward(context, gradient):
                dist.all_reduce(gradient := gradient.clone())
                return gradient

        def train(rank, debugger):
            model = torch.nn.parallel.DistributedDataParallel(Transformer())
            torch.manual_seed(rank)
            model.module.emb.register_forward_hook(lambda _, __, x: x + torch.rand(x.shape))
            if debugger:
                debugger.start(model)
            SumGradient.apply(loss := model()).backward()
            total = torch.full((2,), rank + 1.0)
            dist.all_reduce(total, async_op=True).wait()
            total.mul_(10)
            dist.all_gather([torch.empty(2), torch.empty(2)], total, group=dist.group.WORLD)
            dist.all_gather_into_tensor(torch.empty(4), total)
            DTensor.from_local(total, init_device_mesh("cpu", (2,)), [Shard(0)]).neg()
            dist.send(total, dst=1) if rank == 0 else dist.recv(total, 0)
            if debugger:
                debugger.step()
            return [loss, total, *(parameter.grad for parameter in model.parameters())]

        def main(rank):
            torch.set_num_threads(1)
            dist.init_process_group("gloo", f"file://{sys.argv[1]}/store", rank=rank, world_size=2)
            plain, recorded = train(rank, None), train(rank, PrecisionDebugger(dump_path="dump", level="mix"))
            assert all(map(torch.equal, plain, recorded))
            dist.barrier()
            dist.destroy_process_group()

        processes.start_processes(main, nprocs=2, start_method="fork")
    """
    run_script(tmp_path, source, tmp_path)
    first, second = (
        json.loads((tmp_path / f"dump/step0/rank{n}/dump.json").read_text())["data"] for n in (0, 1)
    )
    assert second["Distributed.all_reduce.0.forward"]["output"][0]["Max"] == 2
    reduced = second["Distributed.all_reduce.1.forward"]
    assert (reduced["input_args"][0]["Max"], reduced["output"][0]["Max"]) == (2, 3)
    gathered = first["Distributed.all_gather.0.forward"]
    assert gathered["input_args"][0] is None and gathered["input_kwargs"]["group"]["group_ranks"] == [0, 1]
    assert [item["Max"] for item in gathered["output"][0]] == [30, 30]
    assert first["Distributed.all_gather_into_tensor.0.forward"]["output"][0]["Mean"] == 30
    sharded = first["Tensor.neg.0.forward"]["output"][0]
    assert (sharded["Max"], sharded["device_mesh"], sharded["placements"]) == (
        -30,
        [0, 1],
        [{"Shard": {"dim": 0}}],
    )
    assert first["Distributed.send.0.forward"]["input_kwargs"] == {"dst": {"type": "int", "value": 1}}
    assert second["Distributed.recv.0.forward"]["input_args"] == [None, {"type": "int", "value": 0}]


def test_a_killed_run_leaves_whole_files(tmp_path):
    source = """
        import os, signal, time
        from support.recording import Transformer
        from npuscope.pytorch import PrecisionDebugger

        model = Transformer()
        model.blocks[1].register_forward_pre_hook(lambda *_: time.sleep(0.2))
        model.blocks[1].act.register_forward_hook(lambda *_: os.kill(os.getpid(), signal.SIGKILL))
        PrecisionDebugger(task="tensor", dump_path="dump", level="mix").start(model)
        model()
    """
    run_script(tmp_path, source, status=-signal.SIGKILL)
    entries = read(tmp_path / "dump")["data"]
    assert "Module.blocks.0.Block.forward.0" in entries
    assert read(tmp_path / "dump", "stack.json") and read(tmp_path / "dump", "construct.json")
    for entry in entries.values():
        torch.load(unit(tmp_path / "dump") / "dump_tensor_data" / entry["output"][0]["data_name"])


def test_a_full_disk_ends_the_dump_and_not_the_run(tmp_path):
    source = """
        import resource, torch
        from support.recording import Transformer
        from npuscope.pytorch import PrecisionDebugger

        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))
        with PrecisionDebugger(dump_path="dump"):
            for _ in range(20):
                Transformer()().backward()
        with PrecisionDebugger(dump_path="tensors", task="tensor"):
            torch.ones(100_000).exp()
        print("trained")
    """
    done = run_script(tmp_path, source)
    assert done.stdout == "trained\n" and done.stderr.count("incomplete") == 2
    assert read(tmp_path / "dump")["data"] and not read(tmp_path / "tensors")["data"]


def test_forked_children_record_nothing_and_the_end_names_the_next_command(tmp_path):
    source = """
        import os, sys, torch
        from npuscope.pytorch import PrecisionDebugger

        PrecisionDebugger(task="tensor", dump_path="my dump").start()
        x = torch.ones(2)
        if os.fork() == 0:
            x.sin()
            sys.exit()
        os.wait()
        x.cos()
    """
    done = run_script(tmp_path, source)
    assert list(read(tmp_path / "my dump")["data"]) == ["Torch.ones.0.forward", "Tensor.cos.0.forward"]
    assert done.stderr.count(f"npuscope compare '{tmp_path}/my dump' ") == 1
