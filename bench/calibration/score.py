"""Runs `npuscope compare` on what record.py wrote, and prints the rates of hits and false alarms."""

import argparse
import json
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

NPUSCOPE = Path(__file__).resolve().parents[2] / "build" / "npuscope"
LEVELS = ("L0", "L1", "mix")
SCALED = "5 % scale"
DILUTED = "5 % scale, diluted"
# A scaled result that no entry records reaches the dump mixed with others, and is then a smaller fault.
LEAST_UNDILUTED = 0.04


@dataclass(frozen=True)
class Truth:
    """The first entry whose outputs the fault changes, and how much it changes a norm there."""

    entry: str
    gain: float


def view(run: Path, level: str) -> Path:
    """The dump that msprobe writes at a level, cut from the one at level mix."""
    if level == "mix":
        return run
    folder = run.with_name(f"{run.name}.{level}")
    for source in [] if folder.exists() else run.glob("step*/*"):
        copy = folder / source.relative_to(run)
        copy.mkdir(parents=True)
        dump = json.loads((source / "dump.json").read_text())
        wanted = level == "L0"
        data = {name: entry for name, entry in dump["data"].items() if name.startswith("Module.") == wanted}
        (copy / "dump.json").write_text(json.dumps(dump | {"level": level, "data": data}))
        for name in ("stack.json", "dump_tensor_data", *(["construct.json"] if wanted else [])):
            if (source / name).exists():
                (copy / name).symlink_to((source / name).resolve())
    return folder


def tensors(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and "Norm" in value:
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from tensors(part)


def outputs(run: Path) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    (file,) = run.glob("step0/*/dump.json")
    for name, entry in json.loads(file.read_text())["data"].items():
        yield name, list(tensors(entry.get("output", entry)))


def truth_of(faulty: Path, clean: Path) -> Truth | None:
    """The two runs round alike, so any difference between them is the fault's."""
    cache = faulty / "truth.json"
    if not cache.exists():
        found = None
        for (name, ours), (_, theirs) in zip(outputs(faulty), outputs(clean), strict=False):
            if json.dumps(ours) != json.dumps(theirs):
                norms = [(a["Norm"], b["Norm"]) for a, b in zip(ours, theirs, strict=False) if b["Norm"]]
                found = [name, max((abs(a / b - 1) for a, b in norms), default=0)]
                break
        cache.write_text(json.dumps(found))
    found = json.loads(cache.read_text())
    return Truth(*found) if found else None


def compare(target: Path, golden: Path) -> Any:
    command = [str(NPUSCOPE), "compare", str(target), str(golden), "--json", "--threads", "1"]
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


def judge(case: Path, level: str, clean_only: bool) -> Iterator[tuple[str, bool, str]]:
    """For each run: its kind, whether compare was right, and what it said."""
    golden, clean = view(case / "golden", level), view(case / "clean", level)
    origin = compare(clean, golden)["origin"]
    yield "clean", origin is None, f"{origin['name']}: {origin['symptom']}" if origin else ""
    faults = {} if clean_only else json.loads((case / "case.json").read_text())["faults"]
    for name, kind in faults.items():
        faulty = view(case / name, level)
        truth = truth_of(faulty, clean)
        if truth is None:
            continue
        if kind.startswith("5 % too"):
            kind = SCALED if truth.gain >= LEAST_UNDILUTED else DILUTED
        named = (compare(faulty, golden)["origin"] or {}).get("name")
        yield kind, named == truth.entry, f"{name} is at {truth.entry}, not {named}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--levels", nargs="+", default=LEVELS, choices=LEVELS)
    parser.add_argument("--clean-only", action="store_true")
    parser.add_argument(
        "--list", nargs="*", default=[], metavar="KIND", help="show the mistakes of these kinds"
    )
    options = parser.parse_args()

    right: dict[str, Counter[str]] = defaultdict(Counter)
    total: dict[str, Counter[str]] = defaultdict(Counter)
    for case in options.cases:
        if not (case / "case.json").exists():
            continue
        _, precision, task, _, _ = case.name.split("_")
        for level in options.levels:
            for kind, is_right, said in judge(case, level, options.clean_only):
                right[f"{task}, {precision}"][kind] += is_right
                total[f"{task}, {precision}"][kind] += 1
                if not is_right and kind in options.list:
                    print(f"{case.name} {level} {kind}: {said}")

    kinds = sorted({kind for counts in total.values() for kind in counts})
    print(f"| Right, of all | {' | '.join(kinds)} |\n|{'---|' * (len(kinds) + 1)}")
    for row in sorted(total):
        print(f"| {row} | {' | '.join(f'{right[row][kind]}/{total[row][kind]}' for kind in kinds)} |")


if __name__ == "__main__":
    main()
