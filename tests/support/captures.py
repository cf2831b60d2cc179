"""Made-up captures, and what an export of one must contain."""

import re
from decimal import Decimal

from support.program import answer, read_csv, synth

# What the corpus lacks: the generator's arguments, then the export's.
CASES = {
    "two-devices": (["--devices", "2,10", "--tp", 2, "--first-task-id", 65520, "--ai-cpu-type", "Cast"], []),
    "950": (["--chip", 15, "--tp", 2, "--dpu-tasks", 3], []),
    "310b": (["--chip", 7, "--metrics", "PipeUtilization"], []),
    "310p": (["--chip", 4, "--ai-cpu-type", "Cast", "--first-task-id", 65520], []),
    "310": (["--chip", 0], []),
    "910a": (["--chip", 1, "--ai-cpu-type", "Cast"], []),
    "graph": (["--graph", "--steps", 3, "--tp", 2], []),
    "graph-iteration": (["--graph", "--steps", 3], ["--model-id", 1, "--iteration-id", 2]),
}

# Where docs/compatibility.md says that we differ on purpose.
DIFFERING_COLUMNS = {
    ("310b", "op_summary"): "memory_bound",
    ("graph", "step_trace"): "Data Aug",
    ("graph-iteration", "op_summary"): r"^ai.*_time\(us\)",
}


def make_capture(folder, *arguments):
    """Writes a capture, and returns the operators that ran in it."""
    ops = synth("capture", folder, *arguments)["ops"]
    return [(op["device"], op["name"], op["start_ns"], op["duration_ns"]) for op in ops]


def nanoseconds(cell):
    return int(Decimal(cell.strip()) * 1000)


def exported_ops(folder):
    """The rows of op_summary, in the form that make_capture returns."""
    return [
        (
            int(row["Device_id"]),
            re.sub(r"^(hcom_.*_)_\d+_\d+_\d+$", r"\1", row["Op Name"]),
            nanoseconds(row["Task Start Time(us)"]),
            nanoseconds(row["Task Duration(us)"]),
        )
        for row in read_csv(folder / "op_summary.csv")
    ]


def export(capture, output, *arguments, status=0):
    return answer("export", capture, "-o", output, *arguments, status=status)


def slices(capture, name):
    """The slices of a series, in order."""
    found = [path for path in capture.glob(f"*/data/*{name}*.slice_*") if path.suffix != ".done"]
    return sorted(found, key=lambda path: int(path.name.rpartition("_")[2]))


def kinds(result):
    return {loss["kind"] for loss in result["losses"]}
