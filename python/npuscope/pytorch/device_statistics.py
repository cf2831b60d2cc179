"""Statistics of tensors that are not in the host's memory.

They are computed where the tensor is, and read back many at a time, so that the host never waits for one.
"""

import functools
import json
from collections import defaultdict
from typing import Any

import torch

from npuscope import _core
from npuscope.pytorch.entry import Later

COUNTS = ("NaNs", "PosInfs", "NegInfs", "Zeros")


@functools.cache
def signs_on(device: torch.device) -> torch.Tensor:
    return torch.tensor(_core.sketch_signs(), dtype=torch.float32, device=device)


def sketch(finite: torch.Tensor) -> torch.Tensor:
    signs = signs_on(finite.device)
    whole = finite.numel() // len(signs) * len(signs)
    folded = finite[:whole].view(-1, len(signs)).sum(0)
    folded[: finite.numel() - whole] += finite[whole:]
    return (folded * signs).view(-1, _core.sketch_length).sum(0)


def measure(tensor: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """The extremes; the mean, the norm and the sketch; and the counts."""
    values = (tensor.abs() if tensor.is_complex() else tensor).reshape(-1)
    reals = values if values.dtype == torch.float64 else values.float()
    exact = reals if values.is_floating_point() else values.long()
    sums = torch.stack([reals.mean(), torch.linalg.vector_norm(reals)])
    kinds = (reals.isnan(), reals == torch.inf, reals == -torch.inf, reals == 0)
    return (
        torch.stack([exact.max(), exact.min()]),
        torch.cat([sums, sketch(reals.nan_to_num(0, 0, 0))]),
        torch.stack([kind.sum() for kind in kinds]),
    )


def statistics_text(is_boolean: bool, extremes: list[Any], sums: list[float], counts: list[int]) -> str:
    highest, lowest = map(bool, extremes) if is_boolean else extremes
    mean, norm = (None, None) if is_boolean else sums[:2]
    record = {"Max": highest, "Min": lowest, "Mean": mean, "Norm": norm}
    record |= {key: count for key, count in zip(COUNTS, counts, strict=True) if count}
    return json.dumps(record | {"Sketch": sums[2:]})[1:-1]


class DeviceStatistics:
    def __init__(self) -> None:
        self._waiting: list[tuple[Later, bool, tuple[torch.Tensor, ...]]] = []

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, tensor: torch.Tensor) -> Later:
        later = Later()
        self._waiting.append((later, tensor.dtype == torch.bool, measure(tensor)))
        return later

    def read_back(self) -> None:
        """Fills in every `Later`, with one transfer for each device and type of number."""
        waiting, self._waiting = self._waiting, []
        groups: defaultdict[tuple[torch.device, torch.dtype], list[torch.Tensor]] = defaultdict(list)
        for _, _, parts in waiting:
            for part in parts:
                groups[part.device, part.dtype].append(part)
        # The numbers may have been computed on any stream.
        for device in {device for device, _ in groups}:
            if synchronize := getattr(getattr(torch, device.type, None), "synchronize", None):
                synchronize() if device.type == "mps" else synchronize(device)
        numbers = {group: iter(torch.cat(parts).tolist()) for group, parts in groups.items()}
        for later, is_boolean, parts in waiting:
            lists = [[next(numbers[part.device, part.dtype]) for _ in range(len(part))] for part in parts]
            later.text = statistics_text(is_boolean, *lists)
