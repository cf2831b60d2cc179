"""The folders and JSON files of a dump. They are whole at every moment, so a killed run can be read."""

import json
import os
import re
from collections import defaultdict
from pathlib import Path

from npuscope import _core
from npuscope.errors import OutputError
from npuscope.pytorch.call_sites import CallSite
from npuscope.pytorch.config import Settings
from npuscope.pytorch.entry import Entry, list_text, quoted

# Dumps hold weights and training data.
FOLDER_MODE = 0o700
FILE_MODE = 0o600
TENSOR_FOLDER = "dump_tensor_data"
STABILITY_FILE = "free_benchmark.csv"
# stack.json repeats a stack for each batch of entries, so batches grow from one entry to this many.
LARGEST_STACK_BATCH = 4096


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(FOLDER_MODE, exist_ok=True)


def unit_name(rank: int | None) -> str:
    return f"proc{os.getpid()}" if rank is None else f"rank{rank}"


def is_other_running_process(unit: Path) -> bool:
    return unit.name != unit_name(None) and Path("/proc", unit.name.removeprefix("proc")).is_dir()


def already_there(path: Path) -> OutputError:
    return OutputError(f"{path} is left from an earlier run. Move or delete it, or choose another dump_path")


def refuse_earlier_dump(settings: Settings, rank: int | None, first_step: int) -> None:
    """Looks at all the steps to come, so that a run fails at its start rather than hours later."""
    root = Path(settings.dump_path)
    for unit in root.glob(f"step*/{'proc*' if rank is None else unit_name(rank)}"):
        match = re.fullmatch(r"step(\d+)", unit.parent.name)
        is_to_come = (
            match and int(match[1]) >= first_step and (not settings.step or int(match[1]) in settings.step)
        )
        if is_to_come and (rank is not None or not is_other_running_process(unit)):
            raise already_there(unit)


class GrowingObject:
    """A JSON file that ends in an object. Each write puts new members and the end over the old end."""

    def __init__(self, path: Path, start: str = "{", end: str = "\n}") -> None:
        self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_CLOEXEC, FILE_MODE)
        self._end = end.encode()
        self._length = 0
        self._separator = "\n "
        self._write(start)

    def add(self, members: list[str]) -> None:
        if members:
            self._write(self._separator + ",\n ".join(members))
            self._separator = ",\n "

    def close(self) -> None:
        os.close(self._descriptor)

    def _write(self, text: str) -> None:
        data = text.encode() + self._end
        written = 0
        try:
            while written < len(data):
                written += os.pwrite(self._descriptor, data[written:], self._length + written)
        except OSError:
            # The disk is full. The old end fits where it was.
            os.pwrite(self._descriptor, self._end, self._length)
            os.ftruncate(self._descriptor, self._length + len(self._end))
            raise
        self._length += len(data) - len(self._end)


class StepFiles:
    """The files of one step of one rank."""

    def __init__(self, settings: Settings, step: int, rank: int | None) -> None:
        self.folder = Path(settings.dump_path, f"step{step}", unit_name(rank))
        self.entry_count = 0
        make_private_folder(self.folder.parent)
        try:
            self.folder.mkdir(FOLDER_MODE)
        except FileExistsError:
            raise already_there(self.folder) from None
        has_tensors = settings.task in ("tensor", "overflow_check") or settings.options.tensor_list
        if has_tensors:
            make_private_folder(self.folder / TENSOR_FOLDER)
        header = {
            "task": settings.task,
            "level": settings.level,
            "framework": "pytorch",
            "collector": "npuscope",
            "collector_version": _core.version,
            "dump_data_dir": str(self.folder / TENSOR_FOLDER) if has_tensors else None,
        }
        self._main_name = "debug.json" if settings.level == "debug" else "dump.json"
        self._main = GrowingObject(
            self.folder / self._main_name, json.dumps(header)[:-1] + ', "data": {', "\n}}"
        )
        has_extras = settings.extra_info and settings.level != "debug"
        self._stacks = GrowingObject(self.folder / "stack.json") if has_extras else None
        self._parents = GrowingObject(self.folder / "construct.json") if has_extras else None
        self._has_parents = settings.level != "L1"
        self._unlisted: list[tuple[str, str | None, CallSite | None]] = []
        self._stack_count = 0

    def add(self, entries: list[Entry]) -> None:
        self._main.add([f"{quoted(entry.name)}: {entry.text()}" for entry in entries])
        self.entry_count += len(entries)
        self._unlisted += [(entry.name, entry.parent, entry.site) for entry in entries]
        if len(self._unlisted) >= min(self.entry_count // 4, LARGEST_STACK_BATCH):
            self.write_stacks_and_parents()

    def write_stacks_and_parents(self) -> None:
        unlisted, self._unlisted = self._unlisted, []
        if self._stacks is None or self._parents is None:
            return
        names_at: defaultdict[CallSite, list[str]] = defaultdict(list)
        for name, _, site in unlisted:
            if site is not None:
                names_at[site].append(name)
        numbered = enumerate(names_at.items(), self._stack_count)
        self._stacks.add(
            [
                f'"{key}": [{list_text([*map(quoted, names)])}, {site.frames_json}]'
                for key, (site, names) in numbered
            ]
        )
        self._stack_count += len(names_at)
        if self._has_parents:
            self._parents.add(
                [f"{quoted(name)}: {quoted(parent) if parent else 'null'}" for name, parent, _ in unlisted]
            )

    def close(self, rank: int | None) -> None:
        """`rank` may be known by now, if the process group started during the step."""
        for file in (self._main, self._stacks, self._parents):
            if file is not None:
                file.close()
        folder = self.folder.with_name(unit_name(rank))
        if rank is not None and not folder.exists():
            self.folder.rename(folder)
            old, new = (json.dumps(str(it / TENSOR_FOLDER)) for it in (self.folder, folder))
            main = folder / self._main_name
            main.write_text(main.read_text().replace(old, new, 1))
