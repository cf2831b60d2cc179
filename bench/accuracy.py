"""Times `compare` and `overflow` on made-up dumps, beside mindstudio-probe and plain NumPy.

Run it with a Python that has torch, NumPy and, for --peers, mindstudio-probe.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from timing import NPUSCOPE, SYNTH, Timing, time_median, time_once

SIDES = ("target", "golden")
# A layer has five calls and fourteen rows. Thirteen are tensors, eleven of them as large as the input.
CASES = {
    "statistics": ["--layers", "20000", "--level", "L1", "--width", "8", "--tokens", "8"],
    "small": ["--layers", "173", "--level", "L1", "--tensors"],
    "large": ["--layers", "2", "--level", "L1", "--tensors", "--tokens", "340000"],
}


def generate(folder: Path, options: list[str], dtype: str | None) -> None:
    """With a dtype, the tensors become the .pt files that msprobe writes from PyTorch."""
    if folder.exists():
        return
    for side in SIDES:
        device = ["--other-device"] if side == "target" else []
        subprocess.run([SYNTH, "accuracy", folder / side, *options, *device], check=True, capture_output=True)
    if dtype:
        subprocess.run([sys.executable, __file__, folder, "--convert", dtype], check=True)


def convert(folder: Path, dtype: str) -> None:
    # A timed process inherits its parent's peak memory, so only children import these.
    import numpy as np
    import torch

    for file in list(folder.rglob("*.npy")):
        torch.save(torch.from_numpy(np.load(file)).to(getattr(torch, dtype)), file.with_suffix(".pt"))
        file.unlink()
    for file in folder.rglob("dump.json"):
        file.write_text(file.read_text().replace('.npy"', '.pt"').replace("torch.float32", f"torch.{dtype}"))


def numpy_metrics(folder: Path) -> None:
    """msprobe's six metrics for each pair of files, as a user would write them."""
    import numpy as np
    import torch

    for file in (folder / "target").rglob("*.pt"):
        other = folder / "golden" / file.relative_to(folder / "target")
        a, b = (torch.load(path, mmap=True).double().numpy().ravel() for path in (file, other))
        error = np.abs(a - b)
        relative = error / np.maximum(np.abs(b), 1e-30)
        cosine = a @ b / (np.linalg.norm(a) * np.linalg.norm(b))
        print(cosine, np.linalg.norm(error), error.max(), relative.max())
        print((relative < 1e-3).mean(), (relative < 5e-3).mean())


def report(name: str, tool: str, timing: Timing) -> None:
    print(f"{name:28} {tool:9} {timing}", flush=True)


def time_compare(name: str, folder: Path, peers: bool) -> None:
    target, golden = (folder / side / "step0" for side in SIDES)
    report(name, "npuscope", time_median([NPUSCOPE, "compare", target, golden, "-o", folder / "out"]))
    if peers:
        msprobe = Path(sys.executable).with_name("msprobe")
        report(
            name,
            "msprobe",
            time_once([msprobe, "compare", "-tp", target, "-gp", golden, "-o", folder / "out"]),
        )
        if any(target.rglob("*.pt")):
            report(name, "NumPy", time_once([sys.executable, __file__, folder, "--numpy"]))
    shutil.rmtree(folder / "out")


def time_overflow(folder: Path, ranks: int, peers: bool) -> None:
    run = folder / f"ranks{ranks}"
    if not run.exists():
        sizes = ["--layers", "200", "--level", "L1", "--width", "8", "--tokens", "8", "--ranks", str(ranks)]
        fault = ["--fault", "overflow", "--fault-layer", "190", "--fault-rank", str(ranks - 1)]
        subprocess.run([SYNTH, "accuracy", run, *sizes, *fault], check=True, capture_output=True)
    report(f"overflow, {ranks} ranks", "npuscope", time_median([NPUSCOPE, "overflow", run], allowed=(1,)))
    if peers:
        msprobe = Path(sys.executable).with_name("msprobe")
        command = [msprobe, "overflow_check", "-i", run / "step0", "-o", folder / "out"]
        report(f"overflow, {ranks} ranks", "msprobe", time_once([str(word) for word in command]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the dumps between runs; they take 4 GB")
    parser.add_argument("--cases", nargs="+", default=[*CASES, "overflow"], choices=[*CASES, "overflow"])
    parser.add_argument(
        "--dtypes", nargs="+", default=["float32", "float16", "bfloat16"], help="of the large case"
    )
    parser.add_argument("--peers", action="store_true", help="also time msprobe and NumPy, once")
    parser.add_argument("--numpy", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--convert", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.convert:
        return convert(options.folder, options.convert)
    if options.numpy:
        return numpy_metrics(options.folder)

    for case in options.cases:
        if case == "overflow":
            for ranks in (16, 64, 256):
                time_overflow(options.folder, ranks, options.peers and ranks < 256)
            continue
        for dtype in options.dtypes if case == "large" else [None if case == "statistics" else "float32"]:
            folder = options.folder / f"{case}-{dtype}"
            generate(folder, CASES[case], dtype)
            time_compare(
                f"{case}, {dtype or 'no tensors'}", folder, options.peers and dtype in (None, "float32")
            )


if __name__ == "__main__":
    main()
