"""Writes small msprobe dumps from NumPy arrays and Python values."""

import json
import zlib

import numpy as np

from support.program import answer, read_csv


def noise(seed, shape=(16, 32)):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def record(value, file, task, folder):
    if isinstance(value, list):
        return [record(item, f"{file}.{index}", task, folder) for index, item in enumerate(value)]
    if value is None or isinstance(value, dict):
        return value
    if not isinstance(value, np.ndarray):
        return {"type": type(value).__name__, "value": value}
    with np.errstate(all="ignore"):
        statistics = [value.max(), value.min(), value.mean(), np.linalg.norm(value)]
    tensor = {"type": "torch.Tensor", "dtype": f"torch.{value.dtype}", "shape": list(value.shape)}
    tensor |= {
        key: number.item() for key, number in zip(("Max", "Min", "Mean", "Norm"), statistics, strict=True)
    }
    if task == "md5":
        tensor["md5"] = f"{zlib.crc32(value.tobytes()):08x}"
    if task == "tensor":
        tensor["data_name"] = f"{file}.npy"
        (folder / "dump_tensor_data").mkdir(exist_ok=True)
        np.save(folder / "dump_tensor_data" / f"{file}.npy", value)
    return tensor


def write_dump(run, calls, task="statistics", rank=0, step=0, framework="pytorch"):
    """`calls` are (op, inputs, output) or (op, inputs, output, keywords). An op gets its call number."""
    folder = run / f"step{step}" / f"rank{rank}"
    folder.mkdir(parents=True)
    counts, data = {}, {}
    for op, inputs, output, *keywords in calls:
        number = counts[op] = counts.get(op, -1) + 1
        name = f"{op}.forward.{number}" if op.startswith(("Module.", "Cell.")) else f"{op}.{number}.forward"
        data[name] = {
            "input_args": record(inputs, f"{name}.input", task, folder),
            "input_kwargs": {
                key: record(value, f"{name}.kwargs.{key}", task, folder)
                for key, value in dict(*keywords).items()
            },
            "output": record([output], f"{name}.output", task, folder),
        }
    settings = {"task": "statistics" if task == "md5" else task, "level": "L1", "framework": framework}
    (folder / "dump.json").write_text(json.dumps(settings | {"dump_data_dir": None, "data": data}, indent=1))
    return folder


def compare_runs(folder, *options, status=0):
    """The answer and the rows for `folder`/target against `folder`/golden."""
    found = answer(
        "compare", folder / "target", folder / "golden", "-o", folder / "out", *options, status=status
    )
    return found, read_csv(folder / "out" / "compare.csv")


def compare_calls(folder, target, golden, *options, task="statistics", status=0):
    write_dump(folder / "target", target, task)
    write_dump(folder / "golden", golden, task)
    return compare_runs(folder, *options, status=status)
