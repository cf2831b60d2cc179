"""Times whole processes, for every benchmark in this folder."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"
NPUSCOPE = BUILD / "npuscope"
SYNTH = BUILD / "npuscope-synth"

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Timing:
    wall_s: float
    cpu_s: float
    # Of the largest single process.
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.wall_s:9.4f} s wall {self.cpu_s:8.3f} s CPU {self.peak_mb:7.0f} MB"


def time_once(command: Command, allowed: Sequence[int] = (0,)) -> Timing:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in allowed:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Timing(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def time_median(
    command: Command,
    runs: int = 5,
    allowed: Sequence[int] = (0,),
    prepare: Callable[[], object] = lambda: None,
) -> Timing:
    """The run with the median wall time, after one that warms the cache. `prepare` precedes each."""
    timings = []
    for _ in range(runs + 1):
        prepare()
        timings.append(time_once(command, allowed))
    return sorted(timings[1:], key=lambda timing: timing.wall_s)[runs // 2]
