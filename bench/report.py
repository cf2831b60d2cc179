"""Times `npuscope report` on large made-up inputs, and each view of its page in Chromium.

Usage: report.py FOLDER [CASE...]. The inputs are written to FOLDER, unless they are there.
"""

import shutil
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from timing import NPUSCOPE, SYNTH, time_median

NETWORK = "--layers 20000 --width 8 --tokens 2"
# Each case's inputs: the folder, the generator and its options.
CASES = {
    "csv": [("csv", "training", "--layers 64 --micro-batches 32 --steps 14 --memory")],
    "capture": [("capture", "capture", "--layers 64 --tp 2 --steps 1000 --ops 1000000")],
    "names": [("names", "capture", "--layers 64 --steps 1000 --ops 1000000 --distinct-names")],
    "ranks": [
        ("ranks", "training", "--layers 16 --tp 8 --pp 8 --dp 8 --micro-batches 8 --steps 2 --slow-rank 77")
    ],
    "dump": [("dumps/golden", "accuracy", NETWORK)],
    "dumps": [
        ("dumps/target", "accuracy", f"{NETWORK} --other-device --fault scale --fault-layer 15000"),
        ("dumps/golden", "accuracy", NETWORK),
    ],
}


def seconds_to_show(page: Page, file: Path, view: str) -> float:
    """From opening the file at that view until the browser has painted it."""
    page.goto("about:blank")
    start = time.perf_counter()
    page.goto(f"{file.as_uri()}#view={view}")
    page.wait_for_selector("main[aria-busy=false]")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return time.perf_counter() - start


def measure(case: str, folder: Path, page: Page) -> None:
    for name, generator, options in CASES[case]:
        if not (folder / name).exists():
            subprocess.run(
                [SYNTH, generator, folder / name, *options.split()], check=True, capture_output=True
            )
    file = folder / f"{case}.html"
    inputs = [folder / name for name, _, _ in CASES[case]]
    timing = time_median([NPUSCOPE, "report", *inputs, "-o", file], runs=3, allowed=(0, 1))
    print(f"{case:8}{timing}, page {file.stat().st_size / 1e6:.1f} MB")
    seconds_to_show(page, file, "")
    views = page.eval_on_selector_all("nav a", "links => links.map(link => link.id.slice(5))")
    print(
        " " * 8, ", ".join(f"{view} {seconds_to_show(page, file, view):.2f} s" for view in views), flush=True
    )


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        tab = browser.new_page()
        for chosen in sys.argv[2:] or CASES:
            measure(chosen, Path(sys.argv[1]).resolve(), tab)
