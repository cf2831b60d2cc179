"""Times `diff`, `advise` and `query`, and with --peer PROGRAM msprof-analyze's compare and advisor."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from tile_profile import tile_profile
from timing import NPUSCOPE, SYNTH, Command, time_median, time_once

ADVISE_JOBS = {
    "100,000 rows": "--layers 64 --micro-batches 44",
    "1,000,000 rows": "--layers 64 --micro-batches 32 --steps 14 --host-gap-us 20",
    "512 pruned ranks": "--tp 8 --pp 8 --dp 8 --layers 16 --micro-batches 4 --no-kernels --slow-rank 77",
}
GROUPING = "SELECT op_type, count(*), sum(task_duration_us) FROM op_summary GROUP BY 1"


def generate(folder: Path, flags: str) -> Path:
    subprocess.run([SYNTH, "training", folder, *flags.split()], check=True, stdout=subprocess.DEVNULL)
    return folder


def report(name: str, ours: Command, peer: Command | None = None) -> None:
    timing = time_median(ours)
    print(f"{name:40} {timing}", flush=True)
    if peer:
        theirs = time_once(peer)
        print(f"{'  msprof-analyze':40} {theirs}  its CPU / our wall: {theirs.cpu_s / timing.wall_s:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", help="the msprof-analyze program")
    parser.add_argument(
        "--ranks", type=Path, help="two exported ranks of one step, to repeat 100 times for diff"
    )
    parser.add_argument("--capture", type=Path, help="a raw capture for the grouping query")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        if options.ranks:
            ranks = sorted(options.ranks.glob("*_ascend_pt"))[:2]
            base, new = (tile_profile(rank, root / rank.name, 100) for rank in ranks)
            peer = [options.peer, "compare", "-bp", base, "-d", new, "-o", root / "out"]
            report("diff", [NPUSCOPE, "diff", base, new, "--json"], options.peer and peer)
            report("diff --host", [NPUSCOPE, "diff", base, new, "--host", "--json"])
        for index, (name, flags) in enumerate(ADVISE_JOBS.items()):
            job = generate(root / str(index), flags)
            # Given the folder around a single rank, the peer skips its kernels.
            ranks = list(job.iterdir())
            peer = [
                options.peer,
                "advisor",
                "all",
                "-d",
                job if ranks[1:] else ranks[0],
                "-o",
                root / "out",
                "-l",
                "en",
            ]
            report(f"advise, {name}", [NPUSCOPE, "advise", job, "--json"], options.peer and peer)
    if options.capture:
        report("query, grouping by type", [NPUSCOPE, "query", options.capture, GROUPING, "--json"])


if __name__ == "__main__":
    main()
