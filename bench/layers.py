"""Times `npuscope layers` on made-up profiles, beside the least that MindSpeed's parser does.

That parser first loads kernel_details.csv into a list of dictionaries, which is the baseline here.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from timing import NPUSCOPE, SYNTH, time_median, time_once

JOBS = {
    "one step": "--layers 64 --micro-batches 32",
    "1,000,000 rows": "--layers 64 --micro-batches 32 --steps 14",
    "1,000,000 rows in one step, level 0, experts, recomputed": (
        "--layers 64 --micro-batches 150 --level 0 --experts 8 --norm unfused --recompute full"
    ),
    "1,000,000 rows with memory": "--layers 64 --micro-batches 32 --steps 14 --memory",
}
BASELINE = "import csv, sys; rows = list(csv.DictReader(open(sys.argv[1], newline='')))"


def main() -> None:
    for name, flags in JOBS.items():
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([SYNTH, "training", folder, *flags.split()], check=True, stdout=subprocess.DEVNULL)
            kernels = next(Path(folder).rglob("kernel_details.csv"))
            with kernels.open("rb") as file:
                rows = sum(1 for _ in file) - 1
            print(f"{name} ({rows:,} rows, {kernels.stat().st_size / 1e6:.0f} MB)")
            print("  npuscope layers --json", time_median([NPUSCOPE, "layers", folder, "--json"]))
            if "--baseline" in sys.argv:
                print("  csv.DictReader        ", time_once([sys.executable, "-c", BASELINE, kernels]))


if __name__ == "__main__":
    main()
