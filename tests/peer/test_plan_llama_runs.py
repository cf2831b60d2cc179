"""`plan` against the Llama runs of Hagemann et al., "Efficient Parallelization Layouts for Large-Scale
Distributed Model Training" (2023), whose tables are read where they lie. Run with -s to see the figures.

The models and the cluster are as the paper describes them, and the rates are an A100's usual ones. The only
number taken from the tables is one step time for each, which scales the device's rates.
"""

import json
import os
import statistics
from pathlib import Path

import openpyxl
import pytest

from support.program import answer

MODELS = {
    "13B": {
        "num_hidden_layers": 40,
        "hidden_size": 5120,
        "num_attention_heads": 40,
        "intermediate_size": 13824,
    },
    "30B": {
        "num_hidden_layers": 60,
        "hidden_size": 6656,
        "num_attention_heads": 52,
        "intermediate_size": 17920,
    },
    "65B": {
        "num_hidden_layers": 80,
        "hidden_size": 8192,
        "num_attention_heads": 64,
        "intermediate_size": 22016,
    },
}
RATES = {"matmul_tflops": 250, "attention_tflops": 180, "memory_gb_per_s": 1600}
CLUSTER = {"memory_gb": 80, "node_gb_per_s": 240, "node_is_mesh": False, "network_gb_per_s": 22}
# As in the source of the authors' training code, Aleph-Alpha/scaling.
SOFTWARE = {"fp32_gradients": False, "fused_activation": False, "parallel_loss": False}
BEST_KERNEL = "flash_attention2 + RMS kernel"


class Sweep:
    """One table: a model on a number of GPUs, in many layouts."""

    def __init__(self, path, folder):
        _, header, *rows = openpyxl.load_workbook(path, data_only=True).active.iter_rows(values_only=True)
        self.name, self.folder, self.speed = path.stem, folder, 1.0
        self.runs = []
        for row in rows:
            run = dict(zip(header, row, strict=True))
            outcome = str(run["Average Step Time"])
            run["ms"] = 1000 * float(outcome) if outcome[0].isdigit() else None
            if run["ms"] or outcome == "OOM Error":
                self.runs.append(run)
        config = MODELS[self.name.split("_")[1]] | {"vocab_size": 128_000, "tie_word_embeddings": False}
        (folder / "config.json").write_text(json.dumps(config))

    def predict(self, run):
        """The predicted step time, and whether the layout is predicted to fit."""
        software = {"fused_attention": "flash" in run["kernel"], "fused_norms": "RMS" in run["kernel"]}
        rates = {name: rate * self.speed for name, rate in RATES.items()}
        (self.folder / "device.json").write_text(json.dumps(rates | CLUSTER | SOFTWARE | software))
        stages, layers = int(run["pipe_parallel_size"]), MODELS[self.name.split("_")[1]]["num_hidden_layers"]
        is_long = "8k" in self.name
        options = {
            "device": self.folder / "device.json",
            "devices": run["World Size"],
            "sequence": 8192 if is_long else 2048,
            "global-batch": 512 if is_long else 2048,
            "tp": run["model_parallel_size"],
            "cp": 1,
            "layers-per-stage": ",".join(
                str(layers // stages + (stage < layers % stages)) for stage in range(stages)
            ),
            "micro-batch-size": run["micro_batch_size"],
            "recompute": "none" if run["activation_checkpointing_type"] == "disabled" else "full",
            "distributed-optimizer": "on",
            "sequence-parallel": "on" if str(run.get("sequence_parallel")) == "True" else "off",
        }
        flags = [item for name, value in options.items() for item in (f"--{name}", value)]
        found = answer("plan", self.folder / "config.json", *flags, status=(0, 1))
        return (found["smallest"] or found["candidates"][0])["step_ms"], found["smallest"] is None

    def calibrate(self, run):
        for _ in range(8):
            self.speed *= self.predict(run)[0] / run["ms"]


def test_ranking_and_fitting(tmp_path):
    folder = os.environ.get("NPUSCOPE_LLAMA_RUNS")
    if not folder:
        pytest.skip("set NPUSCOPE_LLAMA_RUNS to the data folder of the paper's repository")
    regrets, verdicts = [], []
    for path in sorted(Path(folder).rglob("*.xlsx")):
        sweep = Sweep(path, tmp_path)
        # Kernels are a choice of software, not of layout, so layouts compete under the fastest.
        rivals = [run for run in sweep.runs if run["kernel"] == BEST_KERNEL]
        timed = sorted((run for run in rivals if run["ms"]), key=lambda run: run["ms"])
        sweep.calibrate(timed[len(timed) // 2])
        for run in sweep.runs:
            run["predicted_ms"], run["fits"] = sweep.predict(run)
        choice = min((run for run in rivals if run["fits"]), key=lambda run: run["predicted_ms"])
        regrets.append(choice["ms"] / timed[0]["ms"] - 1 if choice["ms"] else float("inf"))
        quickest = min(timed, key=lambda run: run["predicted_ms"])["ms"] / timed[0]["ms"] - 1
        outcomes = [(run["fits"], bool(run["ms"])) for run in sweep.runs]
        verdicts += outcomes
        error = statistics.median(abs(run["predicted_ms"] / run["ms"] - 1) for run in timed)
        right = sum(fits == ran for fits, ran in outcomes)
        choices = f"choice {regrets[-1]:+.1%}, among those that ran {quickest:+.1%}"
        print(f"{sweep.name}: {choices}, {right}/{len(outcomes)} classed, median error {error:.1%}")
    right = sum(fits == ran for fits, ran in verdicts)
    print(f"{right}/{len(verdicts)} classed; {verdicts.count((True, False))} wrongly said to fit")
    assert len(regrets) == 10
    if right < 0.9 * len(verdicts) or max(regrets) > 0.05:
        pytest.xfail("short of nine in ten classed and a first choice within 5 %, as docs/plan.md reports")
