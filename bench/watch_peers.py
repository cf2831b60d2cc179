"""The recommended rules as the peers check them. `dbg_services` needs the Python of MindSpore 2.0 to 2.2.

usage: watch_peers.py numpy DUMP
       watch_peers.py dbg_services DUMP WATCHPOINTS.json

A watchpoint is {"condition", "parameters": {name: value or null}, "nodes", "is_output"}.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np


def step_folders(dump: Path) -> list[Path]:
    folders = (folder for folder in dump.glob("rank_0/*/0/*") if folder.name.isdigit())
    return sorted(folders, key=lambda folder: int(folder.name))


def count_hits_with_numpy(dump: Path) -> int:
    hits = 0
    weights: dict[str, Path] = {}
    for folder in step_folders(dump):
        for file in folder.glob("*.npy"):
            values = np.load(file)
            if not np.isfinite(values).all():
                hits += 1
                continue
            hits += not values.any()
            name = file.name.partition(".0.0.")[0]
            if name.startswith("ReLU."):
                hits += np.mean((values >= -1) & (values <= 0)) > 0.999
            elif ".Gradients" in name:
                hits += np.abs(values).mean(dtype=np.float64) < 1e-9
            elif name.startswith("Parameter.") and name.endswith(("weight", "bias")):
                if name in weights:
                    previous = np.load(weights[name])
                    hits += np.abs(values - previous).mean(dtype=np.float64) > np.abs(previous).mean(
                        dtype=np.float64
                    )
                weights[name] = file
    return int(hits)


def check_with_dbg_services(dump: Path, watchpoints: list[dict[str, Any]]) -> list[dict[str, Any]]:
    from mindspore.offline_debug import dbg_services

    folders = step_folders(dump)
    checker = dbg_services.DbgServices(str(dump))
    checker.initialize(folders[0].parents[1].name, is_sync_mode=True)
    for number, watchpoint in enumerate(watchpoints):
        nodes = {
            node: {"rank_id": [0], "root_graph_id": [0], "is_output": watchpoint["is_output"]}
            for node in watchpoint["nodes"]
        }
        parameters = [
            dbg_services.Parameter(name, value is None, float(value or 0))
            for name, value in watchpoint["parameters"].items()
        ]
        checker.add_watchpoint(number, watchpoint["condition"], nodes, parameters)
    return [
        {
            "watchpoint": result.watchpoint_id,
            "step": int(folder.name),
            "name": result.name,
            "slot": result.slot,
            "error_code": result.error_code,
            "values": [parameter.actual_value for parameter in result.parameters if parameter.hit],
        }
        for folder in folders
        for result in checker.check_watchpoints(int(folder.name))
    ]


if __name__ == "__main__":
    if sys.argv[1] == "numpy":
        print(count_hits_with_numpy(Path(sys.argv[2])))
    else:
        print(
            json.dumps(check_with_dbg_services(Path(sys.argv[2]), json.loads(Path(sys.argv[3]).read_text())))
        )
