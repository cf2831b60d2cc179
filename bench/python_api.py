"""What the Python interface costs: its import, a small call, and a large table beside pandas reading CSV.

PYTHONPATH=build/python python bench/python_api.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas

import npuscope
from timing import NPUSCOPE, SYNTH

IMPORT = "import time, numpy; t = time.perf_counter(); import npuscope; print(time.perf_counter() - t)"
SIZES = {
    "small": (["--layers", "2", "--micro-batches", "1", "--steps", "1"], 21),
    "medium": (["--layers", "64", "--micro-batches", "32", "--steps", "1"], 5),
    "large": (["--layers", "64", "--micro-batches", "32", "--steps", "11"], 1),
}


def median_ms(work: Callable[[], object], runs: int) -> float:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds) * 1e3


def measure(folder: Path, runs: int) -> None:
    profile = npuscope.Profile(folder)
    table = profile.table("op_summary")
    csv = next(folder.rglob("kernel_details.csv"))
    command: list[str | Path] = [NPUSCOPE, "layers", folder]
    works: dict[str, Callable[[], object]] = {
        "layers, as a function": profile.layers,
        "layers, as a process": lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True),
        "read, and one column": lambda: profile.table("op_summary")["Task Duration(us)"],
        "read, and to_pandas": lambda: profile.table("op_summary").to_pandas(),
        "pandas.read_csv": lambda: pandas.read_csv(csv, low_memory=False),
    }
    print(f"{len(table):,} rows of {len(table.columns)} columns")
    for name, work in works.items():
        print(f"  {name:24}{median_ms(work, runs):10.2f} ms")


if __name__ == "__main__":
    imports = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(9)]
    print(f"import npuscope, after NumPy: {statistics.median(imports) * 1e3:.1f} ms")
    for size in sys.argv[1:] or SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            options, runs = SIZES[size]
            subprocess.run(
                [SYNTH, "training", f"{scratch}/job", *options], stdout=subprocess.DEVNULL, check=True
            )
            measure(Path(scratch, "job"), runs)
