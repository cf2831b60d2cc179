"""Times the reading of a kernel_details.csv of a million rows, beside Polars in the Python PEER_PYTHON names.

Ours is a whole `cluster` run on the lone file, which does little besides reading it.
"""

import os
import subprocess
import tempfile
from pathlib import Path

from timing import NPUSCOPE, SYNTH, time_median

JOB = "--layers 64 --micro-batches 32 --steps 14"
# The columns before the counters, which are those that `cluster` and `layers` read.
POLARS = (
    "import polars, sys; path = sys.argv[1]; names = open(path).readline().split(',');"
    "polars.read_csv(path, null_values='N/A', columns=range(names.index('Context ID') + 1))"
)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([SYNTH, "training", folder, *JOB.split()], check=True, stdout=subprocess.DEVNULL)
        kernels = next(Path(folder).rglob("kernel_details.csv")).rename(Path(folder, "kernels.csv"))
        print(f"{kernels.stat().st_size / 1e6:.0f} MB")
        print(f"npuscope      {time_median([NPUSCOPE, 'cluster', kernels], runs=3)}")
        if python := os.environ.get("PEER_PYTHON"):
            print(f"Polars        {time_median([python, '-c', POLARS, kernels], runs=3)}")
            print(f"its start-up  {time_median([python, '-c', 'import polars'], runs=3)}")


if __name__ == "__main__":
    main()
