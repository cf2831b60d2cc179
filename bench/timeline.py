"""Times `npuscope timeline` and `export --format db`.

The argument is a capture; without one, a capture of a million operators is made up. With NPUSCOPE_MSPROF
set to the vendor's msprof.py, that is timed too, on a copy.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import NPUSCOPE, SYNTH, Command, time_median, time_once

MADE_UP = "--tp 2 --layers 32 --steps 100000 --ops 1000000"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        capture = Path(sys.argv[1]) if len(sys.argv) > 1 else folder / "PROF_made_up"
        if len(sys.argv) == 1:
            subprocess.run(
                [SYNTH, "capture", capture, *MADE_UP.split()], check=True, stdout=subprocess.DEVNULL
            )
        for file in ("a.json", "a.pftrace", "a.json.gz", "msprof.db"):
            path = folder / "out" / file
            command: Command = [NPUSCOPE, "timeline", capture, "-o", path]
            if file == "msprof.db":
                command = [NPUSCOPE, "export", capture, "-o", path.parent, "--format", "db"]
            timing = time_median(
                command, runs=3, allowed=(0, 3), prepare=lambda: shutil.rmtree(folder / "out", True)
            )
            print(f"{file:16} {timing} {path.stat().st_size / 1e6:8.1f} MB written")
        for kind in ("timeline", "db") if "NPUSCOPE_MSPROF" in os.environ else ():
            copy = shutil.copytree(capture, folder / "PROF_copy")
            command = [sys.executable, os.environ["NPUSCOPE_MSPROF"], "export", kind, "-dir", copy]
            print(f"msprof {kind:9} {time_once(command)}")
            shutil.rmtree(copy)


if __name__ == "__main__":
    main()
