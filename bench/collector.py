"""The time that recording adds to a training step, beside msprobe's.

    PYTHONPATH=build/python python bench/collector.py [small|large] [statistics|md5|tensor|idle] [L0|L1|mix]

Needs torch; msprobe is timed if `mindstudio-probe` is installed. Each tool runs in a process of its own, on
one thread of PyTorch's, with its default settings. Plain and recorded steps take turns; medians are shown.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

# Width, layers, tokens, batch, and how many steps are timed.
SIZES = {"small": (16, 2, 8, 2, 200), "large": (256, 4, 256, 4, 15)}
VOCABULARY = 1024
HEADS = 4
IDLE_REPEATS = 10


def training_step(size: str) -> tuple[Any, Callable[[], None]]:
    import torch
    from torch import nn

    width, layers, tokens, batch, _ = SIZES[size]

    class Block(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.ln1, self.ln2 = nn.LayerNorm(width), nn.LayerNorm(width)
            self.qkv, self.proj = nn.Linear(width, 3 * width), nn.Linear(width, width)
            self.mlp = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))

        def forward(self, x: Any) -> Any:
            q, k, v = self.qkv(self.ln1(x)).view(batch, tokens, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
            scores = torch.matmul(q, k.transpose(-1, -2)) * (width // HEADS) ** -0.5
            weights = nn.functional.softmax(scores.masked_fill(future, -torch.inf), dim=-1)
            x = x + self.proj(torch.matmul(weights, v).transpose(1, 2).reshape(x.shape))
            return x + self.mlp(self.ln2(x))

    torch.set_num_threads(1)
    future = torch.ones(tokens, tokens, dtype=torch.bool).triu(1)
    text = torch.randint(VOCABULARY, (batch, tokens))
    blocks = [Block() for _ in range(layers)]
    model = nn.Sequential(nn.Embedding(VOCABULARY, width), *blocks, nn.Linear(width, VOCABULARY))

    def step() -> None:
        model.zero_grad()
        nn.functional.cross_entropy(model(text).flatten(0, 1), text.flatten()).backward()

    return model, step


def seconds(work: Callable[[], None]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(tool: str, size: str, task: str, level: str, folder: Path) -> dict[str, float]:
    import torch

    # msprobe 26 asks for this, which PyTorch no longer has.
    vars(torch.jit).setdefault("script", lambda function: function)
    model, step = training_step(size)
    steps = SIZES[size][-1] * (IDLE_REPEATS if (task, size) == ("idle", "small") else 1)
    # msprobe slows every call from its import on, so its plain steps all come first.
    plain = [seconds(step) for _ in range(steps)]
    config = {
        "task": "tensor" if task == "tensor" else "statistics",
        "statistics": {"summary_mode": "md5" if task == "md5" else "statistics"},
        "tensor": {},
        "dump_path": str(folder / "dump"),
        "level": level,
        "step": [0, 1_000_000] if task == "idle" else [],
    }
    (folder / "config.json").write_text(json.dumps(config))
    debugger = import_module(f"{tool}.pytorch").PrecisionDebugger(str(folder / "config.json"))

    def recorded_step() -> None:
        debugger.start(model)
        step()
        debugger.stop()
        debugger.step()

    recorded_step()
    entries = len(json.loads(next(folder.glob("dump/step0/*/dump.json")).read_text())["data"])
    recorded, plain_between = [], []
    for _ in range(steps):
        if task != "idle":
            shutil.rmtree(folder / "dump")
        recorded.append(seconds(recorded_step))
        if tool == "npuscope":
            plain_between.append(seconds(step))
    plain_s = statistics.median(plain_between if task == "idle" and plain_between else plain + plain_between)
    return {"plain_s": plain_s, "added_s": statistics.median(recorded) - plain_s, "entries": entries}


def main(size: str = "small", task: str = "statistics", level: str = "L1", tool: str = "") -> None:
    if tool:
        with tempfile.TemporaryDirectory() as folder:
            print(json.dumps(measure(tool, size, task, level, Path(folder))), flush=True)
        return
    added = {}
    for name in ("npuscope", "msprobe") if find_spec("msprobe") else ("npuscope",):
        command = [sys.executable, __file__, size, task, level, name]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        result = json.loads(next(line for line in output.splitlines() if line.startswith("{")))
        added[name] = result["added_s"]
        print(
            f"{name:9} {size} {task} {level}: plain step {result['plain_s'] * 1e3:8.2f} ms, "
            f"adds {result['added_s'] * 1e3:8.2f} ms ({result['added_s'] / result['plain_s']:.1%}), "
            f"{result['entries']} entries"
        )
    if len(added) == 2 and task != "idle":
        print(f"npuscope adds {added['npuscope'] / added['msprobe']:.2f} of what msprobe adds")


if __name__ == "__main__":
    main(*sys.argv[1:])
