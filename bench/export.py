"""Times `npuscope export` on raw captures, and a vendor's command beside it.

    python3 bench/export.py WORK_FOLDER [--vendor 'msprof --export=on --output={}'] [--only NAME]

Captures are made once in WORK_FOLDER. The vendor's command runs once, on a copy that replaces {}.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from timing import NPUSCOPE, SYNTH, time_median, time_once

SHARED = Path(__file__).resolve().parents[2] / "shared"
Maker = Callable[[Path], list[str | Path]]


def tiled(times: int) -> Maker:
    def command(folder: Path) -> list[str | Path]:
        source = next((SHARED / "corpus/capture/910b-div-level1").glob("PROF_*"))
        return [sys.executable, SHARED / "tools/tile_capture.py", source, folder, "--times", str(times)]

    return command


def made_up(ops: int, options: str = "") -> Maker:
    arguments = f"--ops {ops} --steps 1000000 --layers 24 --tp 2 {options}".split()
    return lambda folder: [SYNTH, "capture", folder, *arguments]


AWKWARD = "--streams 1000 --host-threads 200 --distinct-names --unmatched-period 5"
CAPTURES = {
    "one-op": made_up(1),
    "tiled-100k": tiled(196),
    "tiled-1m": tiled(1960),
    "transformer-100k": made_up(100_000),
    "transformer-1m": made_up(1_000_000),
    "awkward-100k": made_up(100_000, AWKWARD),
    "awkward-1m": made_up(1_000_000, AWKWARD),
}


def measure(name: str, work: Path, vendor: str | None) -> None:
    capture, output = work / f"PROF_{name}", work / "out"
    if not capture.exists():
        subprocess.run(CAPTURES[name](capture), check=True, stdout=subprocess.DEVNULL)
    slices = [path for path in capture.glob("*/data/*") if path.suffix != ".done"]
    print(f"{name}: {sum(path.stat().st_size for path in slices) / 1e6:.0f} MB of slices")
    print(f"  md5sum   {time_median(['md5sum', *slices], runs=1)}")
    ours = time_median(
        [NPUSCOPE, "export", capture, "-o", output], prepare=lambda: shutil.rmtree(output, ignore_errors=True)
    )
    print(f"  npuscope {ours}", flush=True)
    if vendor:
        copy = shutil.copytree(capture, work / "PROF_vendor")
        theirs = time_once([word.replace("{}", str(copy)) for word in shlex.split(vendor)])
        shutil.rmtree(copy)
        print(f"  vendor   {theirs}  {theirs.wall_s / ours.wall_s:.0f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, metavar="WORK_FOLDER")
    parser.add_argument("--vendor", metavar="COMMAND")
    parser.add_argument("--only", choices=CAPTURES, action="append")
    arguments = parser.parse_args()
    for name in arguments.only or CAPTURES:
        measure(name, arguments.work, arguments.vendor)


if __name__ == "__main__":
    main()
