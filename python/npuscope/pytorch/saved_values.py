"""Records the values that the user's code hands over: level debug."""

from typing import Any

import torch

from npuscope.pytorch.entry import Entry, Later
from npuscope.pytorch.recorder import Recorder
from npuscope.pytorch.values import value_text


class SavedValues:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._awaiting_gradients: list[Entry] = []

    def save(self, value: Any, name: str, with_gradient: bool) -> None:
        recorder = self._recorder
        number = recorder.next_number(name)
        entry = recorder.new_entry(f"{name}.{number}.debug")
        entry.fields[""] = recorder.text(entry, value, "")
        recorder.add(entry)
        if with_gradient:
            gradients = recorder.new_entry(f"{name}_grad.{number}.debug")
            gradients.fields[""] = value_text(value, "", lambda *slot: self._await_gradient(gradients, *slot))
            if gradients.laters:
                self._awaiting_gradients.append(gradients)

    def finish(self) -> None:
        awaiting, self._awaiting_gradients = self._awaiting_gradients, []
        for entry in awaiting:
            self._recorder.add(entry)

    def _await_gradient(self, entry: Entry, tensor: torch.Tensor, slot: str) -> str:
        if not tensor.requires_grad:
            return "null"
        later = Later("null")

        def hear(gradient: torch.Tensor) -> None:
            if entry in self._awaiting_gradients:
                later.text = self._recorder.text(entry, gradient, slot)

        tensor.register_hook(hear)
        return entry.place(later)
