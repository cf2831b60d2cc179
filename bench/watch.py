"""Times the recommended set of `watch` beside md5sum, NumPy and MindSpore's dbg_services.

usage: python bench/watch.py FOLDER [--dump DUMP --mindspore PYTHON]

FOLDER takes one made-up dump of 2 GB at a time. dbg_services reads only dumps of its own release, so it
needs a real one: see tests/data/graph_dumps/make_dump.py.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from timing import NPUSCOPE, SYNTH, Command, time_median, time_once

PEERS = Path(__file__).with_name("watch_peers.py")
# Nodes, steps and elements.
CASES = {
    "tensors of 4 MB": (150, 2, 1_000_000),
    "tensors of 40 kB": (3_000, 10, 10_000),
    "tensors of 1 GB": (1, 1, 250_000_000),
}


def show(name: str, command: Command) -> None:
    print(f"  {name:14}", time_once(command), flush=True)


def compare(title: str, dump: Path) -> None:
    sizes = [file.stat().st_size for file in dump.rglob("*.npy")]
    print(f"{title}: {len(sizes)} files, {sum(sizes) / 1e9:.2f} GB")
    print(f"  {'npuscope':14}", time_median([NPUSCOPE, "watch", dump], allowed=(0, 1)), flush=True)
    show("md5sum", ["find", dump, "-name", "*.npy", "-exec", "md5sum", "{}", "+"])
    show("NumPy", [sys.executable, PEERS, "numpy", dump])


def nodes_of(dump: Path, *selection: str) -> list[str]:
    command: Command = [NPUSCOPE, "watch", dump, "--json", "--rule", "max_gt:param=-inf", *selection]
    hits = json.loads(subprocess.run(command, capture_output=True).stdout)["hits"]
    return sorted({hit["name"] for hit in hits})


def recommended_watchpoints(dump: Path) -> list[dict[str, Any]]:
    def watchpoint(
        condition: int, selection: list[str], is_output: bool = True, **parameters: float | None
    ) -> dict[str, Any]:
        nodes = nodes_of(dump, *selection)
        return {"condition": condition, "parameters": parameters, "nodes": nodes, "is_output": is_output}

    return [
        watchpoint(13, ["--io=input"], is_output=False),
        watchpoint(13, ["--io=output"]),
        watchpoint(17, ["--io=output"], zero_percentage_ge=100),
        watchpoint(18, ["--category=weight"], abs_mean_update_ratio_gt=1, epsilon=1e-9),
        watchpoint(16, ["--category=gradient"], abs_mean_lt=1e-9, max_lt=None, min_lt=None, mean_lt=None),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dump", type=Path)
    parser.add_argument("--mindspore", type=Path)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    if arguments.dump:
        compare("real dump", arguments.dump)
        if arguments.mindspore:
            watchpoints = arguments.folder / "watchpoints.json"
            watchpoints.write_text(json.dumps(recommended_watchpoints(arguments.dump)))
            show("dbg_services", [arguments.mindspore, PEERS, "dbg_services", arguments.dump, watchpoints])
        return
    for title, (nodes, steps, elements) in CASES.items():
        dump = arguments.folder / "made_up_dump"
        sizes = [f"--nodes={nodes}", f"--steps={steps}", f"--elements={elements}"]
        time_once([SYNTH, "graph-dump", "-o", dump, *sizes])
        compare(title, dump)
        shutil.rmtree(dump)


if __name__ == "__main__":
    main()
