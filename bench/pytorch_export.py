"""Times the whole export of a PyTorch profile, and msprof followed by torch_npu's parser beside it.

    python3 bench/pytorch_export.py WORK_FOLDER [--ops 20000] [--format csv|db]

The vendor's two stages run once, if NPUSCOPE_MSPROF and NPUSCOPE_TORCH_NPU are set.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from timing import NPUSCOPE, SYNTH, time_median, time_once

VENDOR = Path(__file__).resolve().parents[1] / "tests/peer/run_torch_npu.py"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, metavar="WORK_FOLDER")
    parser.add_argument("--ops", type=int, default=20_000)
    parser.add_argument("--format", choices=["csv", "db"], default="csv")
    arguments = parser.parse_args()
    profile, output = arguments.work / f"ops_{arguments.ops}_ascend_pt", arguments.work / "out"
    if not profile.exists():
        options = f"--framework --ops {arguments.ops} --steps 1000000 --layers 24 --tp 2".split()
        subprocess.run([SYNTH, "capture", profile, *options], check=True, stdout=subprocess.DEVNULL)
    ours = time_median(
        [NPUSCOPE, "export", profile, "-o", output, "--format", arguments.format],
        prepare=lambda: shutil.rmtree(output, ignore_errors=True),
    )
    print(f"npuscope {ours}", flush=True)
    if {"NPUSCOPE_MSPROF", "NPUSCOPE_TORCH_NPU"} <= os.environ.keys():
        copy = shutil.copytree(profile, arguments.work / "vendor_ascend_pt")
        theirs = time_once([sys.executable, VENDOR, copy, "db" if arguments.format == "db" else "text"])
        shutil.rmtree(copy)
        print(f"vendor   {theirs}  {theirs.wall_s / ours.wall_s:.0f} times as long")


if __name__ == "__main__":
    main()
