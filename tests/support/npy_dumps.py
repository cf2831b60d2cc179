"""Writes chosen arrays as a MindSpore dump, for tests of what is computed from them."""

import numpy as np


def write_step(root, step, tensors, rank=0):
    """`tensors` maps full node names, in execution order, to their one output."""
    folder = root / f"rank_{rank}/Net/0/{step}"
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for time, (name, values) in enumerate(tensors.items(), 1):
        kind = name.rpartition("/")[2].partition("-op")[0] if "-op" in name else "Parameter"
        spelled = name.replace("/", "_")
        paths.append(folder / f"{kind}.{spelled}.0.0.{time}.output.0.DefaultFormat.npy")
        np.save(paths[-1], np.float32(values) if isinstance(values, list) else values)
    return paths


def write_history(root, steps, rank=0):
    folder = root / f"rank_{rank}/execution_order"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "ms_global_execution_order_graph_0.csv").write_text("".join(f"{step}\n" for step in steps))
