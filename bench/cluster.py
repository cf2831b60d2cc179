"""Times `npuscope cluster` on 512 made-up ranks, beside msprof-analyze if MSPROF_ANALYZE names it."""

import os
import subprocess
import tempfile
from pathlib import Path

from timing import NPUSCOPE, SYNTH, time_median, time_once

JOB = "--no-kernels --tp 8 --pp 4 --dp 16 --layers 64 --micro-batches 9 --slow-rank 301"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        job, output = Path(folder, "job"), Path(folder, "output")
        subprocess.run([SYNTH, "training", job, *JOB.split()], check=True, stdout=subprocess.DEVNULL)
        print(f"512 ranks, {sum(path.stat().st_size for path in job.rglob('*.*')) / 1e6:.0f} MB")
        print(f"npuscope, answer only {time_median([NPUSCOPE, 'cluster', job, '--json'], runs=3)}")
        print(f"npuscope, with files  {time_median([NPUSCOPE, 'cluster', job, '-o', output], runs=3)}")
        if vendor := os.environ.get("MSPROF_ANALYZE"):
            print(
                f"msprof-analyze        {time_once([vendor, 'cluster', '-m', 'all', '-d', job, '--force'])}"
            )


if __name__ == "__main__":
    main()
