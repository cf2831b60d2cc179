"""Records clean and faulty runs of real models with msprobe, for score.py to judge.

Needs torch, transformers, timm and mindstudio-probe. Each case is a folder with `golden`, `clean` (the same
run on an imitated device) and `fault<N>` (that run with one wrong kernel call).
"""

import argparse
import json
import random
import shutil
from pathlib import Path
from typing import Any

import torch
from device import FAULTS, Device
from models import HELD_OUT, TUNING
from msprobe.pytorch import PrecisionDebugger

# The target's and the golden run's precision.
PRECISIONS = {
    "float32": ("float32", "float32"),
    "float16": ("float16", "float16"),
    "bfloat16": ("bfloat16", "bfloat16"),
    "autocast": ("autocast", "autocast"),
    "bfloat16-float32": ("bfloat16", "float32"),
}
# Half of the faults scale a result.
FAULT_CHOICES = [*FAULTS, "5 % too large", "5 % too small"]
FLOAT16_LOSS_SCALE = 256


class Recorder:
    """msprobe allows one debugger to a process, so each of its steps is moved to where it belongs."""

    def __init__(self, scratch: Path, task: str, steps: int) -> None:
        scratch.mkdir(parents=True)
        config = scratch / "config.json"
        config.write_text(json.dumps({"task": task, "dump_path": str(scratch), "level": "mix", task: {}}))
        # msprobe wraps this function, which PyTorch no longer has.
        vars(torch.jit).setdefault("script", lambda function: function)
        self.debugger = PrecisionDebugger(config_path=str(config))
        self.scratch = scratch
        self.steps = steps

    def record(self, folder: Path, model: str, seed: int, precision: str, device: Device) -> None:
        torch.manual_seed(seed)
        task = (TUNING | HELD_OUT)[model]()
        dtype = torch.float32 if precision == "autocast" else getattr(torch, precision)
        net = task.model.to(dtype)
        if task.batch.is_floating_point():
            task.batch = task.batch.to(dtype)
        # Batch norm trains; dropout, whose random numbers differ between devices, does not.
        net.train(any(isinstance(part, torch.nn.BatchNorm2d) for part in net.modules()))
        optimizer = torch.optim.AdamW(net.parameters(), 1e-3, eps=1e-4 if dtype == torch.float16 else 1e-8)
        folder.mkdir(parents=True)
        for step in range(self.steps):
            self.debugger.start(net)
            with device:
                with torch.autocast("cpu", torch.bfloat16, enabled=precision == "autocast"):
                    loss: Any = task.loss(net, task.batch)
                (loss * FLOAT16_LOSS_SCALE if dtype == torch.float16 else loss).backward()
                if self.steps > 1:
                    optimizer.step()
                    optimizer.zero_grad()
            self.debugger.stop()
            self.debugger.step()
            (written,) = self.scratch.glob("step*")
            written.rename(folder / f"step{step}")


def record_case(recorder: Recorder, case: Path, model: str, precision: str, seed: int, faults: int) -> None:
    choices = random.Random(case.name)
    rounding = choices.choice(["stepwise", "jitter"])
    target, golden = PRECISIONS[precision]
    recorder.record(case / "golden", model, seed, golden, Device("native"))
    clean = Device(rounding)
    recorder.record(case / "clean", model, seed, target, clean)
    planted = {}
    for number in range(faults):
        fault = planted[f"fault{number}"] = choices.choice(FAULT_CHOICES)
        device = Device(rounding, fault, choices.randrange(clean.calls))
        recorder.record(case / f"fault{number}", model, seed, target, device)
    (case / "case.json").write_text(json.dumps({"model": model, "precision": precision, "faults": planted}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--models", nargs="+", default=list(HELD_OUT), choices=[*TUNING, *HELD_OUT])
    parser.add_argument("--precisions", nargs="+", default=list(PRECISIONS), choices=PRECISIONS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--faults", type=int, default=8, help="for each model, precision and seed")
    parser.add_argument("--task", choices=["statistics", "tensor"], default="statistics")
    parser.add_argument("--steps", type=int, default=1, help="with more than one, AdamW runs too")
    options = parser.parse_args()

    torch.set_num_threads(1)
    scratch = options.output / ".recording"
    shutil.rmtree(scratch, ignore_errors=True)
    recorder = Recorder(scratch, options.task, options.steps)
    for seed in options.seeds:
        for model in options.models:
            for precision in options.precisions:
                case = options.output / f"{model}_{precision}_{options.task}_{options.steps}_{seed}"
                if not (case / "case.json").exists():
                    shutil.rmtree(case, ignore_errors=True)
                    record_case(recorder, case, model, precision, seed, options.faults)
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
