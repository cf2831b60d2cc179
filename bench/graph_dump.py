"""Times opening a dump of many files and loading a large graph, beside Python doing the least it could.

usage: python bench/graph_dump.py WORK_FOLDER
"""

import subprocess
import sys
from pathlib import Path

from timing import NPUSCOPE, SYNTH, time_median, time_once

# No vendor tool reads these dumps, so the baseline is NumPy reading each file's header.
READ_HEADERS = """
import os, sys, numpy.lib.format as npy
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        if name.endswith(".npy"):
            with open(os.path.join(folder, name), "rb") as file:
                npy.read_magic(file)
                npy.read_array_header_1_0(file)
"""


def made_up(folder: Path, nodes: int, steps: int) -> Path:
    if not folder.exists():
        options = ["--nodes", str(nodes), "--steps", str(steps), "--elements", "512"]
        subprocess.run([SYNTH, "graph-dump", "-o", folder, *options], check=True, stdout=subprocess.DEVNULL)
    return folder


def main() -> None:
    work = Path(sys.argv[1])
    for name, nodes, steps in (("40 steps", 3_000, 40), ("one step", 120_000, 1)):
        dump = made_up(work / f"files-{steps}", nodes, steps)
        print(f"info, 200,000 files in {name:10}", time_median([NPUSCOPE, "info", dump]))
        print(f"{'  NumPy, headers only':33}", time_once([sys.executable, "-c", READ_HEADERS, dump]))
    for nodes in (100_000, 1_000_000):
        dump = made_up(work / f"nodes-{nodes}", nodes, 0)
        print(f"{f'graph, {nodes:,} nodes':33}", time_median([NPUSCOPE, "graph", dump]))
        search = ["--source", "dense.py:23", "--name", "7-Block/3-Dense"]
        print(f"{'  with a search':33}", time_median([NPUSCOPE, "graph", dump, *search]))


if __name__ == "__main__":
    main()
