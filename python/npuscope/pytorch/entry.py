"""A call, and the entry that records it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

import torch

from npuscope import _core
from npuscope.pytorch.call_sites import CallSite

# Brackets the number of a `Later` within an entry's text. JSON never holds this character.
MARK = "\0"


@dataclass(slots=True)
class Call:
    """One call of an operator or a module, which has a forward and a backward entry."""

    # Such as "Functional.linear" or "Module.fc1.Linear".
    stem: str
    number: int
    parent: Call | None
    is_module: bool = False
    has_run_backward: bool = False

    def name(self, direction: str) -> str:
        if self.is_module:
            return f"{self.stem}.{direction}.{self.number}"
        return f"{self.stem}.{self.number}.{direction}"

    def lineage(self, direction: str) -> Iterator[str]:
        """Its name, and those of the modules around it."""
        call: Call | None = self
        while call is not None:
            yield call.name(direction)
            call = call.parent


@dataclass(slots=True)
class Later:
    """Part of an entry that is not known yet."""

    text: str = ""


@dataclass(slots=True, eq=False)
class Entry:
    """Its values are kept as JSON text, which costs a fraction of building objects and encoding them."""

    name: str
    parent: str | None = None
    site: CallSite | None = None
    fields: dict[str, str] = field(default_factory=dict)
    # Whether more is to come. The entries after an open one wait for it.
    is_open: bool = False
    saves_tensors: bool = False
    # The classes whose tensors on the host need only statistics, which `_core` writes by itself.
    plain_types: tuple[type, ...] = ()
    # The files to write if the entry proves to be of interest: name, tensor, and where the name goes.
    held: list[tuple[str, torch.Tensor, Later]] | None = None
    # How many tensor files must be on disk before the entry may mention them.
    files_needed: int = 0
    # Statistics to use again, for a call that is known to leave its tensors as they are.
    measured: _core.Measured | None = None
    laters: list[Later] = field(default_factory=list)

    def place(self, later: Later) -> str:
        """What stands for `later` in a field."""
        self.laters.append(later)
        return f"{MARK}{len(self.laters) - 1}{MARK}"

    def text(self) -> str:
        """A saved value has one field without a name, and is written bare."""
        text = self.fields.get("") or object_text(self.fields)
        while self.laters and MARK in text:
            parts = text.split(MARK)
            parts[1::2] = [self.laters[int(number)].text for number in parts[1::2]]
            text = "".join(parts)
        return text


quoted = json.encoder.encode_basestring_ascii


def object_text(members: dict[str, str]) -> str:
    return "{" + ", ".join([f"{quoted(key)}: {text}" for key, text in members.items()]) + "}"


def list_text(items: list[str]) -> str:
    return f"[{', '.join(items)}]"
