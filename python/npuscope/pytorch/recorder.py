"""Numbers the calls of one step, and takes their entries to disk in order."""

import functools
import sys
import threading
import time
from collections import deque
from typing import Any

import torch

from npuscope import _core
from npuscope.pytorch.call_sites import CallSite
from npuscope.pytorch.config import Settings
from npuscope.pytorch.entry import Call, Entry
from npuscope.pytorch.files import TENSOR_FOLDER, StepFiles
from npuscope.pytorch.selection import Selection
from npuscope.pytorch.tensors import TensorRecords, unobserved
from npuscope.pytorch.triggers import Trigger
from npuscope.pytorch.values import other_text, value_text

# Statistics are read back from a device once this many tensors wait.
DEVICE_BATCH = 4096
# Entries that come faster than this share a write.
WRITE_INTERVAL_S = 0.005


def tell(message: str) -> None:
    print(f"npuscope: {message}", file=sys.stderr, flush=True)


class ModuleStack(threading.local):
    innermost: Call | None = None


class Recorder:
    def __init__(self, settings: Settings, files: StepFiles, trigger: Trigger | None) -> None:
        self.is_running = False
        self.has_failed = False
        self.files = files
        self.selection = Selection(settings)
        self.modules = ModuleStack()
        self.tensors = TensorRecords(files.folder / TENSOR_FOLDER, settings.options.summary_mode)
        self.has_values = settings.task != "structure"
        self.wants_inputs = self.has_values and settings.options.wants("input", "output")
        self.wants_outputs = self.has_values and settings.options.wants("output", "input")
        self._settings = settings
        self._trigger = trigger
        self._calls: dict[str, int] = {}
        self._unwritten: deque[Entry] = deque()
        self._next_write = 0.0
        self._lock = threading.RLock()

    @property
    def is_over(self) -> bool:
        return self.has_failed or (self._trigger is not None and self._trigger.is_spent)

    def next_number(self, stem: str) -> int:
        number = self._calls.get(stem, 0)
        self._calls[stem] = number + 1
        return number

    def new_call(self, stem: str, is_module: bool = False) -> Call:
        return Call(stem, self.next_number(stem), self.modules.innermost, is_module)

    def new_entry(self, name: str, parent: str | None = None, site: CallSite | None = None) -> Entry:
        entry = Entry(name, parent, site)
        if self._trigger is not None:
            entry.held = []
        elif self._settings.task == "tensor":
            entry.saves_tensors = True
        elif parts := self._settings.options.tensor_list:
            entry.saves_tensors = any(part in name for part in parts)
        entry.plain_types = self.tensors.plain_types(entry)
        return entry

    def begin(self, call: Call, direction: str, site: CallSite | None = None) -> Entry | None:
        """The entry of a call that begins now, if it is to be recorded."""
        if not self.selection.begins(call, direction):
            return None
        parent = call.parent.name(direction) if call.parent else site.pseudo_parent if site else None
        return self.new_entry(call.name(direction), parent, site)

    def text(self, entry: Entry, value: Any, slot: str) -> str:
        return _core.value_text(value, slot, 0, entry.plain_types, entry.measured, self._other_text, entry)

    def shapes_text(self, entry: Entry, value: Any) -> str:
        """For memory that may hold anything."""
        return value_text(value, "", functools.partial(self.tensors.text, entry, has_values=False))

    def _other_text(self, entry: Entry, value: Any, slot: str, depth: int) -> str:
        return other_text(functools.partial(self.tensors.text, entry), value, slot, depth)

    def keywords_text(self, entry: Entry, kwargs: dict[str, Any], without_values: str) -> str:
        def tensor_text(tensor: torch.Tensor, slot: str) -> str:
            return self.tensors.text(entry, tensor, slot, slot.split(".")[1] != without_values)

        return value_text(kwargs, "kwargs", tensor_text)

    def add(self, entry: Entry) -> None:
        """Gives an entry its place in the dump. If it is open, `complete` must follow."""
        if entry.site is not None and entry.site.is_recompute:
            entry.fields["is_recompute"] = "true"
        self._unwritten.append(entry)
        if not entry.is_open:
            self.complete(entry)

    def complete(self, entry: Entry) -> None:
        entry.is_open = False
        if self._trigger is None and time.monotonic() < self._next_write:
            return
        with self._lock:
            try:
                if self._trigger is not None:
                    self._judge(entry, self._trigger)
                if len(self.tensors.on_devices) >= DEVICE_BATCH and not self._settings.async_dump:
                    self._read_back()
                self._write_ready()
            except OSError as error:
                self._fail(error)

    def flush(self) -> None:
        with self._lock:
            try:
                self._read_back()
                self.tensors.queue.wait()
                self._write_ready()
                self.files.write_stacks_and_parents()
            except OSError as error:
                self._fail(error)

    def _judge(self, entry: Entry, trigger: Trigger) -> None:
        self._read_back()
        if not trigger.is_spent and trigger.fires(entry):
            self.tensors.save_held(entry)
            ending = " Recording stops here." if trigger.is_spent else ""
            tell(f"{entry.name} {trigger.finding}; its tensors are in {self.files.folder}.{ending}")
            self.is_running &= not trigger.is_spent
        elif not trigger.keeps_other_entries:
            self._unwritten.remove(entry)
        entry.held = None

    def _read_back(self) -> None:
        if self.tensors.on_devices:
            with unobserved():
                self.tensors.on_devices.read_back()

    def _write_ready(self) -> None:
        if self.tensors.on_devices or self.has_failed:
            return
        unwritten, ready = self._unwritten, []
        files_written = self.tensors.queue.written()
        while unwritten and not unwritten[0].is_open and unwritten[0].files_needed <= files_written:
            ready.append(unwritten.popleft())
        if ready:
            self.files.add(ready)
        self._next_write = time.monotonic() + WRITE_INTERVAL_S

    def _fail(self, error: OSError) -> None:
        """A full disk ends the recording, and not the user's run."""
        if not self.has_failed:
            tell(f"cannot write to {self.files.folder}: {error}. The dump ends here, and is incomplete.")
        self.has_failed = True
        self.is_running = False
