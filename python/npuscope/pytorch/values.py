"""Arguments and results as msprobe's records, in JSON text."""

import dataclasses
import json
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import torch
import torch.distributed as dist

from npuscope import _core
from npuscope.pytorch.entry import object_text, quoted

# Takes a tensor and its slot, such as "input.0", and returns its record.
TensorText = Callable[[torch.Tensor, str], str]

SCALAR_TYPES = frozenset([int, float, bool, str, type(None)])


def members_of(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=False))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return None


def tensors_in(values: Iterable[Any], depth: int = 0) -> list[torch.Tensor]:
    tensors = []
    for value in values:
        if isinstance(value, torch.Tensor):
            tensors.append(value)
        elif type(value) not in SCALAR_TYPES and depth < _core.deepest:
            items = value if isinstance(value, list | tuple) else (members_of(value) or {}).values()
            tensors += tensors_in(items, depth + 1)
    return tensors


def scalar_text(kind: str, value: Any) -> str:
    return f'{{"type": "{kind}", "value": {json.dumps(value)}}}'


def slice_bound(bound: Any) -> int | None:
    """A bound on a device is left unread, since reading it would wait for the device."""
    if isinstance(bound, torch.Tensor):
        return int(bound) if bound.is_cpu and bound.numel() == 1 else None
    return int(bound) if isinstance(bound, int | np.integer) else None


def array_text(array: np.ndarray[Any, Any]) -> str:
    record: dict[str, Any] = {"type": "numpy.ndarray", "dtype": str(array.dtype), "shape": array.shape}
    numbers: list[Any] = [None] * 4
    if array.size and array.dtype.kind in "biuf":
        reals = array.astype(np.float64).ravel()
        with np.errstate(all="ignore"):
            numbers = [array.max().item(), array.min().item(), reals.mean(), np.linalg.norm(reals)]
    return json.dumps(record | dict(zip(("Max", "Min", "Mean", "Norm"), numbers, strict=True)), default=float)


def distributed_text(value: Any) -> str:
    if isinstance(value, dist.ProcessGroup):
        ranks = dist.get_process_group_ranks(value)
        group_id = f"{zlib.crc32(str(ranks).encode()):08x}"
        return json.dumps({"type": "torch.ProcessGroup", "group_ranks": ranks, "group_id": group_id})
    if isinstance(value, dist.ReduceOp | dist.ReduceOp.RedOpType):
        return scalar_text("torch.distributed.ReduceOp", str(getattr(value, "op", value)))
    return "null"


def setting_text(key: Any, value: Any) -> str | None:
    """msprobe spells out a type or a device only under these keys."""
    if isinstance(value, torch.dtype) and key in ("dtype", "output_dtype"):
        return scalar_text("torch.dtype", str(value))
    if isinstance(value, torch.device) and key == "device":
        return scalar_text("torch.device", f"{value.type}:{value.index}")
    return None


def leaf_text(value: Any) -> str:
    if isinstance(value, np.generic):
        is_plain = isinstance(value.item(), bool | int | float | str)
        return scalar_text(type(value).__name__, value.item()) if is_plain else "null"
    for kind in (bool, int, float, str):
        if isinstance(value, kind):
            return scalar_text(kind.__name__, value)
    if isinstance(value, slice):
        return scalar_text("slice", [slice_bound(it) for it in (value.start, value.stop, value.step)])
    if value is Ellipsis:
        return scalar_text("ellipsis", "...")
    if isinstance(value, torch.dtype | torch.device):
        return "{}"
    if isinstance(value, torch.memory_format):
        return f'{{"type": "torch.memory_format", "format": {quoted(str(value).removeprefix("torch."))}}}'
    if isinstance(value, np.ndarray):
        return array_text(value)
    return distributed_text(value) if dist.is_available() else "null"


def other_text(tensor_text: TensorText, value: Any, slot: str, depth: int) -> str:
    """Whatever `_core.value_text` does not write itself: all but numbers, lists and ordinary tensors."""
    if isinstance(value, torch.Tensor):
        return tensor_text(value, slot)
    if isinstance(value, torch.Size):
        return scalar_text("torch.Size", [slice_bound(length) for length in value])
    if (members := members_of(value)) is not None:
        return object_text(
            {
                str(key): setting_text(key, item) or value_text(item, f"{slot}.{key}", tensor_text, depth + 1)
                for key, item in members.items()
            }
        )
    return (
        value_text(list(value), slot, tensor_text, depth)
        if isinstance(value, list | tuple)
        else leaf_text(value)
    )


def value_text(value: Any, slot: str, tensor_text: TensorText, depth: int = 0) -> str:
    return _core.value_text(value, slot, depth, (), None, other_text, tensor_text)
