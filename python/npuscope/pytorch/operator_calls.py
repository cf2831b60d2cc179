"""Records operators and collectives: level L1."""

from typing import Any

import torch

from npuscope import _core
from npuscope.pytorch.call_sites import CallSite
from npuscope.pytorch.entry import Entry, list_text
from npuscope.pytorch.gradients import GradientWatcher, next_node_number
from npuscope.pytorch.operators import Function, Operator
from npuscope.pytorch.recorder import Recorder
from npuscope.pytorch.values import tensors_in

POINT_TO_POINT = ("Distributed.isend", "Distributed.irecv")


def as_outputs(result: Any) -> tuple[Any, ...]:
    return tuple(result) if isinstance(result, tuple) and not isinstance(result, torch.Size) else (result,)


def graph_holder(changed: torch.Tensor) -> torch.Tensor:
    """Autograd books a change to a view on the tensor that it views."""
    return changed if changed._base is None else changed._base


class OperatorCalls:
    def __init__(self, recorder: Recorder, gradients: GradientWatcher) -> None:
        self._recorder = recorder
        self._gradients = gradients
        # Collectives that are under way: the entry, the work, and what will be the outputs.
        self._in_flight: list[tuple[Entry, Any, tuple[Any, ...]]] = []

    def run(
        self,
        operator: Operator,
        site: CallSite,
        function: Function,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        recorder = self._recorder
        call = recorder.new_call(site.name_of(operator))
        with torch._C.DisableTorchFunction():
            if self._in_flight:
                self.settle_collectives()
            entry = recorder.begin(call, "forward", site)
            written_args, written_kwargs = site.as_written(operator, args, kwargs)
            if entry is not None and recorder.wants_inputs:
                self._record_inputs(entry, operator, written_args, written_kwargs)
            if operator.is_collective and not recorder.tensors.on_devices:
                # A run that hangs here will be killed.
                recorder.flush()
        first_node = next_node_number()
        result = function(*args, **kwargs)
        nodes = range(first_node, next_node_number())
        with torch._C.DisableTorchFunction():
            outputs = as_outputs(args[0] if result is None and operator.is_in_place and args else result)
            if entry is not None and operator.is_collective:
                self._record_collective(entry, operator, result, (*written_args, *written_kwargs.values()))
            elif entry is not None:
                self._record_outputs(entry, outputs, has_values=not operator.makes_uninitialised)
                recorder.add(entry)
            recorder.selection.ends(call, "forward")
            if nodes and recorder.selection.backward:
                results = tensors_in(outputs)
                if operator.is_in_place or kwargs.get("inplace"):
                    results = [graph_holder(result) for result in results]
                arguments = tensors_in((*args, *kwargs.values())) if len(nodes) > 1 else []
                self._gradients.watch_operator(call, nodes, arguments, results)
        return result

    def settle_collectives(self, is_last_chance: bool = False) -> None:
        """Runs before each call, so a finished collective's tensors are read before anything changes them."""
        in_flight, self._in_flight = self._in_flight, []
        for entry, work, outputs in in_flight:
            is_completed = work.is_completed()
            if is_completed or is_last_chance:
                self._record_outputs(entry, outputs, has_values=is_completed)
                self._recorder.complete(entry)
            else:
                self._in_flight.append((entry, work, outputs))

    def _record_inputs(
        self, entry: Entry, operator: Operator, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        recorder = self._recorder
        if operator.is_rearranging and not operator.is_in_place and "out" not in kwargs:
            entry.measured = _core.Measured()
        # empty_like and its kin take only a shape from their argument.
        unread = 0 if operator.makes_uninitialised else operator.overwritten
        if unread is None:
            entry.fields["input_args"] = recorder.text(entry, args, "input")
        else:
            texts = [
                recorder.text(entry, it, f"input.{index}") for index, it in enumerate(args) if index != unread
            ]
            if unread < len(args):
                texts.insert(
                    unread, "null" if operator.is_collective else recorder.shapes_text(entry, args[unread])
                )
            entry.fields["input_args"] = list_text(texts)
        unread_key = operator.parameters[unread].name if operator.parameters and unread is not None else "out"
        entry.fields["input_kwargs"] = recorder.keywords_text(entry, kwargs, unread_key) if kwargs else "{}"

    def _record_outputs(self, entry: Entry, outputs: tuple[Any, ...], has_values: bool) -> None:
        recorder = self._recorder
        if recorder.wants_outputs:
            text = (
                recorder.text(entry, outputs, "output")
                if has_values
                else recorder.shapes_text(entry, outputs)
            )
            entry.fields["output"] = text

    def _record_collective(
        self, entry: Entry, operator: Operator, work: Any, outputs: tuple[Any, ...]
    ) -> None:
        entry.is_open = hasattr(work, "is_completed")
        is_on_device = not all(tensor.is_cpu for tensor in tensors_in(outputs))
        if entry.is_open and is_on_device and operator.name not in POINT_TO_POINT:
            # On a device this only orders two streams, and the host goes on.
            work.wait()
            entry.is_open = False
        if entry.is_open:
            self._in_flight.append((entry, work, outputs))
        else:
            self._record_outputs(entry, outputs, has_values=True)
        self._recorder.add(entry)
