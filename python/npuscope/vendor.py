"""The calls of torch_npu and msprobe that users' scripts already make."""

import functools
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from npuscope import _core, commands
from npuscope.errors import InputError, UsageError
from npuscope.result import Result, StrPath, run

DUMP_KEYS = ("npu_json_path", "bench_json_path")
FORMATS = {"text": "csv", "db": "db"}
RANK_FOLDER_ENDINGS = ("_ascend_pt", "_ascend_ms")


def analyse(
    profiler_path: StrPath,
    max_process_number: int | None = None,
    export_type: str | Sequence[str] | None = None,
) -> list[Result]:
    """torch_npu's offline parse: exports each raw capture to ASCEND_PROFILER_OUTPUT in its rank's folder.

    Args:
        profiler_path: A rank's `*_ascend_pt` folder, or a folder of them.
        max_process_number: The most threads to use.
        export_type: "text", "db" or both; by default, what the profiler was set to.
    """
    kinds = _as_set(export_type or ())
    if not kinds <= FORMATS.keys():
        raise UsageError(f"there is no export type {export_type!r}; choose text, db or both")
    captures = [path for kind, path in _core.locate(profiler_path) if kind == "capture"]
    if not captures:
        raise InputError(f"{profiler_path}: holds no raw capture (PROF_*), so there is nothing to parse")
    folders = dict.fromkeys(it.parent if _is_rank_folder(it.parent) else it for it in captures)
    return [_analyse_rank(it, kinds, max_process_number) for it in folders]


def _is_rank_folder(folder: Path) -> bool:
    return folder.name.endswith(RANK_FOLDER_ENDINGS) or any(folder.glob("profiler_info*.json"))


def _analyse_rank(folder: Path, kinds: set[str], threads: int | None) -> Result:
    output = folder / "ASCEND_PROFILER_OUTPUT"
    formats = [FORMATS[kind] for kind in sorted(kinds or _recorded_kinds(folder))]
    results = [commands.export(folder, output, format=it, threads=threads) for it in formats]
    (output / "analyse.done").touch()
    return results[-1]


def _recorded_kinds(folder: Path) -> set[str]:
    try:
        info = json.loads(next(folder.glob("profiler_info*.json")).read_bytes())
        return _as_set(info["config"]["experimental_config"]["_export_type"]) & FORMATS.keys() or {"text"}
    except (StopIteration, OSError, ValueError, KeyError, TypeError):
        return {"text"}


def _as_set(kinds: str | Sequence[str]) -> set[str]:
    return {kinds} if isinstance(kinds, str) else set(kinds)


def compare(
    input_param: Mapping[str, Any],
    output_path: StrPath,
    stack_mode: bool = False,
    auto_analyze: bool = True,
    fuzzy_match: bool = False,
) -> Result:
    """msprobe 1.0.1's comparison of two dump.json files, written as compare_result_<time>.xlsx.

    Args:
        input_param: `npu_json_path` and `bench_json_path`. The stacks are those beside the first, so
            `stack_json_path` may be left out, as may `is_print_compare_log`.
        output_path: The folder to write to.
        stack_mode: Add the column of stacks.
        auto_analyze: Write the origin of the difference as advisor_<time>.txt.
        fuzzy_match: Pair calls whatever their numbers.
    """
    if not isinstance(input_param, Mapping) or not all(input_param.get(key) for key in DUMP_KEYS):
        raise UsageError(f"input_param must be a dict with {' and '.join(DUMP_KEYS)}")
    stacks = input_param.get("stack_json_path")
    if stack_mode and stacks and not Path(stacks).is_file():
        raise UsageError(f"{stacks}: stack_json_path names no file")
    target, golden = (input_param[key] for key in DUMP_KEYS)
    return compare_distributed(target, golden, output_path, stack_mode, auto_analyze, fuzzy_match)


def compare_distributed(
    npu_dump_dir: StrPath,
    bench_dump_dir: StrPath,
    output_path: StrPath,
    stack_mode: bool = False,
    auto_analyze: bool = True,
    fuzzy_match: bool = False,
) -> Result:
    """The same for two step folders, with a workbook for each rank."""
    options = {
        "target_path": npu_dump_dir,
        "golden_path": bench_dump_dir,
        "output_path": output_path,
        "release": "1.0.1",
        "stack_mode": stack_mode,
        "advisor": auto_analyze,
        "fuzzy_match": fuzzy_match,
    }
    return run("msprobe compare", options)


@functools.wraps(commands.compare)
def either_compare(*args: Any, **kwargs: Any) -> Result:
    """`npuscope.compare` is the command, unless it is called as msprobe's is, with a dict."""
    is_vendor_form = "input_param" in kwargs or bool(args and isinstance(args[0], Mapping))
    return compare(*args, **kwargs) if is_vendor_form else commands.compare(*args, **kwargs)
