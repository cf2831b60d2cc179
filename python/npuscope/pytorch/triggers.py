"""Tasks that save tensors only for the calls that show a fault, and stop after enough of them."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from npuscope.errors import InputError
from npuscope.pytorch.config import Settings
from npuscope.pytorch.entry import Entry

INPUT_FIELDS = ("input_args", "input_kwargs", "input", "parameters")
# These make no new value, and are how uninitialised memory gets filled piece by piece.
ONLY_MOVES_VALUES = re.compile(
    r"(Tensor|Torch)\.(__[gs]etitem__|view|reshape|narrow|select|transpose|\w*(chunk|split))\."
)


def leaves(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and isinstance(value.get("type"), str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)


def inputs_and_outputs(fields: dict[str, Any]) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    inputs = [value for key, value in fields.items() if key in INPUT_FIELDS]
    outputs = [value for key, value in fields.items() if key not in INPUT_FIELDS]
    return list(leaves(inputs)), list(leaves(outputs))


class Trigger:
    # What was found, to follow an entry's name in a message.
    finding: str
    keeps_other_entries: bool

    def __init__(self, limit: int) -> None:
        self._left = limit

    @property
    def is_spent(self) -> bool:
        return self._left == 0

    def begin_step(self, step: int, rank: int | None) -> None:
        pass

    def fires(self, entry: Entry) -> bool:
        fires = self._shows_fault(entry)
        self._left -= fires
        return fires

    def _shows_fault(self, entry: Entry) -> bool:
        raise NotImplementedError


class Overflow(Trigger):
    """An infinity that a call is asked to write, and minus infinity that it passes on, are masks."""

    finding = "has a NaN or an infinity"
    keeps_other_entries = False

    def _shows_fault(self, entry: Entry) -> bool:
        text = entry.text()
        if ('"NaNs"' not in text and 'Infs"' not in text) or ONLY_MOVES_VALUES.match(entry.name):
            return False
        inputs, outputs = inputs_and_outputs(json.loads(text))

        def any_has(records: list[dict[str, Any]], count: str) -> bool:
            return any(count in record for record in records)

        if any_has(inputs + outputs, "NaNs"):
            return True
        if any(record.get("value") in (math.inf, -math.inf) for record in inputs):
            return False
        return any_has(inputs + outputs, "PosInfs") or (
            any_has(outputs, "NegInfs") and not any_has(inputs, "NegInfs")
        )


class ChecksumDifference(Trigger):
    """The inputs equal those of a golden md5 dump, and an output does not."""

    finding = "gives another result than the golden run from the same inputs"
    keeps_other_entries = True

    def __init__(self, limit: int, golden_root: Path) -> None:
        super().__init__(limit)
        self._golden_root = golden_root
        self._golden: dict[str, Any] = {}

    def begin_step(self, step: int, rank: int | None) -> None:
        folder = self._golden_root / f"step{step}"
        files = sorted(folder.glob("*/dump.json" if rank is None else f"rank{rank}/dump.json"))
        try:
            self._golden = json.loads(files[0].read_bytes())["data"]
        except (IndexError, KeyError, OSError, ValueError):
            raise InputError(
                f"{folder}: bench_path has no readable dump.json of this step and rank"
            ) from None
        if not any("md5" in record for record in leaves(self._golden)):
            raise InputError(f"{files[0]}: bench_path needs a dump of the task md5")

    def _shows_fault(self, entry: Entry) -> bool:
        if entry.name not in self._golden:
            return False
        ours, golden = (
            [[record.get("md5") for record in records] for records in inputs_and_outputs(fields)]
            for fields in (json.loads(entry.text()), self._golden[entry.name])
        )
        # Only this collector records all of a backward call's outputs, so the common ones count.
        return ours[0] == golden[0] and any(a != b for a, b in zip(ours[1], golden[1], strict=False))


def trigger_of(settings: Settings) -> Trigger | None:
    options = settings.options
    if settings.task == "overflow_check":
        return Overflow(options.overflow_nums)
    if settings.task == "tensor" and options.bench_path:
        return ChecksumDifference(options.diff_nums, Path(options.bench_path))
    return None
