"""Records the backward pass by listening to the autograd nodes that each forward call made.

No node is added to the graph: one more, as a module's backward hook inserts, changes the order in which
gradients are summed, and with it their last bits. Autograd numbers nodes as they are made, so those of a
call are the ones with numbers from its start to its end.
"""

from __future__ import annotations

import functools
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import torch

from npuscope import _core
from npuscope.pytorch.entry import Call, Entry, list_text
from npuscope.pytorch.recorder import Recorder
from npuscope.pytorch.tensors import unobserved

Node = Any
Gradients = Sequence[torch.Tensor | None]
# Pairs of a position among a node's gradients, and the number of the argument that gets that gradient.
Routes = list[tuple[int, int]]

next_node_number = torch._C._autograd._get_sequence_nr


def edge_of(tensor: torch.Tensor) -> Hashable:
    """Where a tensor's gradient goes."""
    node = tensor.grad_fn
    return id(tensor) if node is None else (node, tensor.output_nr)


def leaving_edges(roots: list[Node], numbers: range) -> dict[Node, list[tuple[int, Hashable]]]:
    """For each of a call's nodes that hands gradients out of the call: which of them, and where to."""
    leaving: dict[Node, list[tuple[int, Hashable]]] = {}
    seen, unvisited = set(roots), list(roots)
    while unvisited:
        node = unvisited.pop()
        for position, (target, output) in enumerate(node.next_functions):
            if target is None:
                continue
            leaf = leaf_behind(target)
            if leaf is not None or target._sequence_nr() not in numbers:
                leaving.setdefault(node, []).append(
                    (position, (target, output) if leaf is None else id(leaf))
                )
            elif target not in seen:
                seen.add(target)
                unvisited.append(target)
    return leaving


def leaf_behind(node: Node) -> torch.Tensor | None:
    """Autocast casts a weight once for all the calls that use it, so that cast belongs to none of them."""
    if type(node).__name__ == "ToCopyBackward0" and is_autocasting():
        node = node.next_functions[0][0]
    return node.variable if type(node).__name__ == "AccumulateGrad" else None


def is_autocasting() -> bool:
    return bool(torch._C._is_any_autocast_enabled())


class BackwardCall:
    """Gathers a call's gradients as its nodes run. It holds no node, since the nodes hold it."""

    def __init__(self, watcher: GradientWatcher, call: Call, numbers: range) -> None:
        self.numbers = numbers
        self._watcher = watcher
        self._recorder = watcher.recorder
        self._call = call
        self._has_run = False
        self._hook_count = self._hooks_left = 0
        # The outputs that get a gradient, each as often as it gets one.
        self._shares: list[int] = []
        self._entry: Entry | None = None
        self._inputs: dict[int, str] = {}
        self._outputs: dict[int, str] = {}
        self._sums: dict[int, tuple[int, torch.Tensor | None]] = {}

    def listen(self, node: Node, arriving: Routes, produced: Routes) -> None:
        """Gradients that arrive at the node become inputs, and those that it produces outputs."""
        self._hook_count += 1
        self._shares += [output for _, output in produced]
        node.register_hook(functools.partial(self._hear, arriving, produced))

    def listen_before(self, node: Node, arriving: Routes, passed_on: Routes) -> None:
        """The same, of a node that may belong to an earlier call, whose entry must follow this one."""
        self._hook_count += 1
        self._shares += [output for _, output in passed_on]
        node.register_prehook(lambda gradients: self._hear(arriving, passed_on, gradients, gradients))

    def finish(self) -> None:
        recorder, entry = self._recorder, self._entry
        self._watcher.unfinished.remove(self)
        if entry is not None:
            for output, (_, total) in self._sums.items():
                self._outputs[output] = recorder.text(entry, total, f"output.{output}")
            if recorder.has_values and recorder.selection.inputs:
                entry.fields["input"] = filled_list(self._inputs)
            if recorder.has_values and recorder.selection.outputs:
                entry.fields["output"] = filled_list(self._outputs)
            recorder.complete(entry) if entry.is_open else recorder.add(entry)
        recorder.selection.ends(self._call, "backward")
        self._entry, self._inputs, self._outputs, self._sums = None, {}, {}, {}
        self._hooks_left = 0

    def _begin(self) -> None:
        recorder = self._recorder
        if self._has_run:
            # A retained graph runs again, and names must stay unique.
            self._call = replace(self._call, number=recorder.next_number(self._call.stem))
        self._has_run = True
        self._hooks_left = self._hook_count
        self._watcher.begin(self)
        self._entry = recorder.begin(self._call, "backward")
        # An operator's place in the dump is at its start, and a module's at its end.
        if self._entry is not None and not self._call.is_module:
            self._entry.is_open = True
            recorder.add(self._entry)

    def _hear(self, arriving: Routes, produced: Routes, made: Gradients, given: Gradients) -> None:
        recorder = self._recorder
        if not recorder.is_running:
            return
        with torch._C.DisableTorchFunction():
            if self._hooks_left == 0:
                self._begin()
            entry = self._entry
            if entry is not None and recorder.has_values:
                entry.measured = _core.Measured()
                for position, number in arriving if recorder.selection.inputs else ():
                    self._inputs[number] = recorder.text(entry, given[position], f"input.{number}")
                for position, number in produced if recorder.selection.outputs else ():
                    self._add_share(entry, number, made[position])
                entry.measured = None
            self._hooks_left -= 1
            if self._hooks_left == 0:
                self.finish()

    def _add_share(self, entry: Entry, output: int, gradient: torch.Tensor | None) -> None:
        count, total = self._sums.pop(output, (0, None))
        if total is None:
            total = gradient
        elif gradient is not None:
            entry.measured = None
            with unobserved():
                total = total + gradient
        if count + 1 == self._shares.count(output):
            self._outputs[output] = self._recorder.text(entry, total, f"output.{output}")
        else:
            self._sums[output] = (count + 1, total)


def filled_list(texts: dict[int, str]) -> str:
    return list_text([texts.get(number, "null") for number in range(max(texts, default=-1) + 1)])


class GradientWatcher:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.unfinished: list[BackwardCall] = []

    def begin(self, call: BackwardCall) -> None:
        """Nodes run from the highest number down, so a later call that still waits has an unused part."""
        for other in self.unfinished[::-1]:
            if other.numbers.start >= call.numbers.stop and call.numbers:
                other.finish()
        self.unfinished.append(call)

    def finish_all(self) -> None:
        while self.unfinished:
            self.unfinished[-1].finish()

    def watch_operator(
        self, call: Call, numbers: range, arguments: list[torch.Tensor], results: list[torch.Tensor]
    ) -> None:
        """The outputs are msprobe's, which are what the last node produces, and then the gradients that
        the call's other nodes hand to its arguments, such as the weight's in a linear layer."""
        arriving: dict[Node, Routes] = {}
        input_count = 0
        for result in results:
            node = result.grad_fn
            if node is not None and node._sequence_nr() in numbers:
                arriving.setdefault(node, []).append((result.output_nr, input_count))
                input_count += 1
        if not arriving:
            return
        last = next(iter(arriving))
        output_count = len(last.next_functions)
        produced: dict[Node, Routes] = {last: [(position, position) for position in range(output_count)]}
        if len(numbers) > 1:
            leaving = leaving_edges(list(arriving), numbers)
            hidden = [edge for node, edges in leaving.items() if node is not last for _, edge in edges]
            # An argument that the call changed has a new edge by now, so its old one comes last.
            known = [edge_of(argument) for argument in arguments if argument.requires_grad]
            order = dict.fromkeys([edge for edge in known if edge in hidden] + hidden)
            output_of = {edge: number for number, edge in enumerate(order, output_count)}
            for node, edges in leaving.items():
                routes = [(position, output_of[edge]) for position, edge in edges if edge in output_of]
                produced.setdefault(node, []).extend(routes)
        backward = BackwardCall(self, call, numbers)
        for node in arriving | produced:
            backward.listen(node, arriving.get(node, []), produced.get(node, []))

    def watch_module(
        self, call: Call, numbers: range, argument_edges: list[Hashable], results: list[torch.Tensor]
    ) -> None:
        """The outputs are the gradients of the arguments, through this call alone."""
        output_of = {edge: number for number, edge in enumerate(dict.fromkeys(argument_edges))}
        backward = BackwardCall(self, call, numbers)
        roots: dict[Node, None] = {}
        for number, result in enumerate(it for it in results if it.grad_fn is not None):
            node, position = result.grad_fn, result.output_nr
            passed_on = output_of.get((node, position))
            backward.listen_before(
                node, [(position, number)], [] if passed_on is None else [(position, passed_on)]
            )
            if node._sequence_nr() in numbers:
                roots[node] = None
        for node, edges in leaving_edges(list(roots), numbers).items() if output_of else ():
            if routes := [(position, output_of[edge]) for position, edge in edges if edge in output_of]:
                backward.listen(node, [], routes)
