"""Makes a long exported profile by repeating the one step of a short one, trace included."""

import csv
import json
import shutil
from decimal import Decimal
from pathlib import Path
from typing import Any

# Longer than the step.
PERIOD_US = 1_000_000
TIMES = {
    "Start Time(us)",
    "Timestamp(us)",
    "Allocation Time(us)",
    "Release Time(us)",
    "Active Release Time(us)",
}


def shifted_row(row: dict[str, str], copy: int) -> dict[str, str]:
    times = {
        name: f"{Decimal(row[name]) + copy * PERIOD_US}\t" for name in TIMES & row.keys() if row[name].strip()
    }
    steps = {name: str(int(row[name]) + copy) for name in {"Step Id", "Step"} & row.keys()}
    return row | times | steps


def shifted_event(event: dict[str, Any], copy: int) -> dict[str, Any]:
    event = event | {"ts": str(Decimal(str(event["ts"])) + copy * PERIOD_US)}
    if "id" in event:
        event["id"] = f"{event['id']}{copy:04}"
    if event["name"].startswith("ProfilerStep#"):
        event["name"] = f"ProfilerStep#{int(event['name'].partition('#')[2]) + copy}"
    return event


def tile_profile(source: Path, target: Path, times: int) -> Path:
    output = target / "ASCEND_PROFILER_OUTPUT"
    output.mkdir(parents=True)
    for file in source.glob("*.json"):
        shutil.copy(file, target)
    for name in ("kernel_details", "step_trace_time", "operator_memory", "memory_record"):
        with (source / output.name / f"{name}.csv").open(newline="") as reading:
            rows = list(csv.DictReader(reading))
        with (output / f"{name}.csv").open("w", newline="") as writing:
            writer = csv.DictWriter(writing, list(rows[0]))
            writer.writeheader()
            writer.writerows(shifted_row(row, copy) for copy in range(times) for row in rows)
    events = json.loads((source / output.name / "trace_view.json").read_text())
    with (output / "trace_view.json").open("w") as trace:
        trace.write(json.dumps([event for event in events if "ts" not in event])[:-1])
        for copy in range(times):
            trace.write(
                "," + json.dumps([shifted_event(event, copy) for event in events if "ts" in event])[1:-1]
            )
        trace.write("]")
    return target
