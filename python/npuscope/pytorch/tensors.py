"""Measures tensors, and saves them."""

import contextlib
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch.utils._python_dispatch import _disable_current_modes

from npuscope import _core
from npuscope.errors import InputError
from npuscope.pytorch.checks import Cut
from npuscope.pytorch.device_statistics import DeviceStatistics
from npuscope.pytorch.entry import Entry, Later, quoted

NO_STATISTICS = '"Max": null, "Min": null, "Mean": null, "Norm": null'
QUEUE_BYTES = 256 << 20
LONGEST_FILE_NAME = 240
PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)


@contextlib.contextmanager
def unobserved() -> Iterator[None]:
    """For the collector's own arithmetic, which autograd and the user's dispatch modes must not see."""
    with _disable_current_modes(), torch.no_grad():
        yield


def is_on_host(tensor: torch.Tensor) -> bool:
    return bool(tensor.is_cpu)


def file_name(entry: Entry, slot: str) -> str:
    """Keys and module names are the user's, and may hold a slash or be too long for a file."""
    stem = f"{entry.name}.{slot.removeprefix('.')}".removesuffix(".")
    safe = stem.replace("/", "_").replace("\0", "_").encode(errors="replace")
    if len(safe) <= LONGEST_FILE_NAME and safe.decode() == stem:
        return f"{stem}.pt"
    checksum = zlib.crc32(stem.encode(errors="replace"))
    return f"{safe[-LONGEST_FILE_NAME:].decode(errors='ignore')}.{checksum:08x}.pt"


def placement_record(placement: Any) -> dict[str, Any]:
    if placement.is_shard():
        return {"Shard": {"dim": placement.dim}}
    return {"Partial": {"reduce_op": placement.reduce_op}} if placement.is_partial() else {"Replicate": {}}


def unwrapped(tensor: Any) -> tuple[torch.Tensor, str]:
    """The tensor that holds a subclass's values, and the record's members that describe the subclass."""
    kind = type(tensor)
    if hasattr(tensor, "_local_tensor"):
        with unobserved():
            mesh = tensor.device_mesh.mesh.tolist()
        members = {
            "type": f"{kind.__module__}.{kind.__name__}",
            "device_mesh": mesh,
            "placements": [placement_record(placement) for placement in tensor.placements],
        }
        return tensor._local_tensor, json.dumps(members)[1:-1]
    return tensor, '"type": "torch.Tensor"'


class TensorRecords:
    """Makes the record of each tensor of one step."""

    def __init__(self, folder: Path, summary_mode: str) -> None:
        self.cuts: tuple[Cut, ...] = ()
        self.on_devices = DeviceStatistics()
        self.queue = _core.TensorQueue(folder, QUEUE_BYTES)
        self._summary_mode = summary_mode
        self._needs_bytes = summary_mode in ("md5", "xor")

    def plain_types(self, entry: Entry) -> tuple[type, ...]:
        needs_more = self._needs_bytes or self.cuts or entry.saves_tensors or entry.held is not None
        return () if needs_more else PLAIN_TYPES

    def text(self, entry: Entry, tensor: torch.Tensor, slot: str, has_values: bool = True) -> str:
        requires_grad = "true" if tensor.requires_grad else "false"
        tensor, kind = unwrapped(tensor)
        if tensor.is_nested:
            return "null"
        if self.cuts:
            tensor = self._cut(tensor)
        header = f'{kind}, "dtype": "{tensor.dtype}", "shape": {list(tensor.shape)}'
        members = NO_STATISTICS
        # Sparse, quantised, fake and functorch's tensors have no elements in memory to read.
        with contextlib.suppress(RuntimeError, InputError):
            members = self._measure(entry, tensor, slot) if has_values else members
        return f'{{{header}, {members}, "requires_grad": {requires_grad}}}'

    def save_held(self, entry: Entry) -> None:
        for name, tensor, mention in entry.held or ():
            with unobserved():
                on_host = tensor.cpu()
            view = _core.Tensor(on_host)
            mention.text = self._save(entry, name, view, view.statistics_json())

    def _cut(self, tensor: torch.Tensor) -> torch.Tensor:
        for cut in self.cuts:
            if -tensor.dim() <= cut.dim < tensor.dim() and cut.size in (None, tensor.shape[cut.dim]):
                kept = range(tensor.shape[cut.dim])[cut.begin : cut.end]
                with unobserved():
                    tensor = tensor.narrow(cut.dim, kept.start, len(kept))
        return tensor

    def _measure(self, entry: Entry, tensor: torch.Tensor, slot: str) -> str:
        if tensor.is_meta or tensor.is_quantized or (tensor.numel() == 0 and not self._needs_bytes):
            return NO_STATISTICS
        if tensor.is_neg() or tensor.is_conj():
            with unobserved():
                tensor = tensor.resolve_neg().resolve_conj()
        if is_on_host(tensor):
            members = self._measure_on_host(entry, tensor, slot)
        elif self._needs_bytes or entry.saves_tensors:
            with unobserved():
                members = self._measure_on_host(entry, tensor.cpu(), slot)
        else:
            with unobserved():
                later = self.on_devices.add(tensor)
            members = entry.place(later)
        if entry.held is not None and tensor.numel():
            # A copy, since the call may go on to change it.
            with unobserved():
                entry.held.append((file_name(entry, slot), tensor.clone(), mention := Later()))
            members += entry.place(mention)
        return members

    def _measure_on_host(self, entry: Entry, tensor: torch.Tensor, slot: str) -> str:
        view = _core.Tensor(tensor)
        members = view.statistics_json()
        if self._summary_mode == "md5":
            members += f', "md5": "{view.crc32():08x}"'
        elif self._summary_mode == "xor":
            members += f', "md5": "0x{view.xor_of_words():016x}"'
        if entry.saves_tensors and tensor.numel():
            members += self._save(entry, file_name(entry, slot), view, members)
        return members

    def _save(self, entry: Entry, name: str, view: _core.Tensor, statistics: str) -> str:
        entry.files_needed = self.queue.put(name, view, statistics)
        return f', "data_name": {quoted(name)}'
