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

CAST_NODE = torch._C._functions.ToCopyBackward0
LEAF_NODE = torch._C._functions.AccumulateGrad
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
    if type(node) is CAST_NODE and torch._C._is_any_autocast_enabled():
        node = node.next_functions[0][0]
    return node.variable if type(node) is LEAF_NODE else None


class BackwardCall:
    """Gathers a call's gradients as its nodes run. It holds no node, since the nodes hold it."""

    def __init__(self, watcher: GradientWatcher, call: Call, numbers: range) -> None:
        self.numbers = numbers
        self._watcher = watcher
        self._call = call
        self._hook_count = self._hooks_left = 0
        # The outputs that get a gradient, each as often as it gets one.
        self._shares: list[int] = []
        self._entry: Entry | None = None
        self._inputs: dict[int, str] = {}
        self._outputs: dict[int, str] = {}
        self._sums: dict[int, tuple[int, torch.Tensor | None]] = {}

    def listen(self, node: Node, arriving: Routes, produced: Routes) -> None:
        """Gradients that arrive at the node become inputs, and those that it produces outputs."""
        self._expect(produced)
        node.register_hook(functools.partial(self._hear, arriving, produced))

    def listen_before(self, node: Node, arriving: Routes, passed_on: Routes) -> None:
        """The same, of a node that may belong to an earlier call, whose entry must follow this one."""
        self._expect(passed_on)
        node.register_prehook(lambda gradients: self._hear(arriving, passed_on, gradients, gradients))

    def finish(self) -> None:
        recorder, entry = self._watcher.recorder, self._entry
        self._watcher.unfinished.remove(self)
        if entry is not None:
            for output, (_, total) in self._sums.items():
                self._outputs[output] = recorder.text(entry, total, f"output.{output}")
            if recorder.wants_inputs:
                entry.fields["input"] = filled_list(self._inputs)
            if recorder.wants_outputs:
                entry.fields["output"] = filled_list(self._outputs)
            if entry.is_open:
                recorder.complete(entry)
            else:
                recorder.add(entry)
        recorder.selection.ends(self._call, "backward")
        self._entry, self._inputs, self._outputs, self._sums = None, {}, {}, {}
        self._hooks_left = 0

    def _expect(self, produced: Routes) -> None:
        self._hook_count += 1
        for _, output in produced:
            self._shares.append(output)

    def _begin(self) -> None:
        self._hooks_left = self._hook_count
        self._entry = self._watcher.begin(self._call, self.numbers)
        self._watcher.unfinished.append(self)
        # An operator's place in the dump is at its start, and a module's at its end.
        if self._entry is not None and not self._call.is_module:
            self._entry.is_open = True
            self._watcher.recorder.add(self._entry)

    def _hear(self, arriving: Routes, produced: Routes, made: Gradients, given: Gradients) -> None:
        recorder = self._watcher.recorder
        if not recorder.is_running:
            return
        with torch._C.DisableTorchFunction():
            if self._hooks_left == 0:
                self._begin()
            entry = self._entry
            if entry is not None:
                entry.measured = _core.Measured() if arriving and produced else None
                for position, number in arriving if recorder.wants_inputs else ():
                    self._inputs[number] = recorder.text(entry, given[position], f"input.{number}")
                for position, number in produced if recorder.wants_outputs else ():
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
            self._outputs[output] = self._watcher.recorder.text(entry, total, f"output.{output}")
        else:
            self._sums[output] = (count + 1, total)


def filled_list(texts: dict[int, str]) -> str:
    return list_text([texts.get(number, "null") for number in range(max(texts, default=-1) + 1)])


class GradientWatcher:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.unfinished: list[BackwardCall] = []

    def begin(self, call: Call, numbers: range) -> Entry | None:
        # Nodes run from the highest number down, so a later call that still waits has an unused part.
        for other in self.unfinished[::-1]:
            if other.numbers.start >= numbers.stop and numbers:
                other.finish()
        if call.has_run_backward:
            # A retained graph runs again, and names must stay unique.
            call = replace(call, number=self.recorder.next_number(call.stem))
        call.has_run_backward = True
        return self.recorder.begin(call, "backward")

    def finish_all(self) -> None:
        while self.unfinished:
            self.unfinished[-1].finish()

    def watch_operator(
        self, call: Call, numbers: range, arguments: list[torch.Tensor], results: list[torch.Tensor]
    ) -> None:
        """The outputs are msprobe's, which are what the last node produces, and then the gradients that
        the call's other nodes hand to its arguments, such as the weight's in a linear layer."""
        if len(numbers) == 1 and results and (only := results[0].grad_fn) and only._sequence_nr() in numbers:
            only.register_hook(functools.partial(self._hear_only_node, call, numbers))
            return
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

    def _hear_only_node(self, call: Call, numbers: range, made: Gradients, given: Gradients) -> None:
        """Most operators have one node, and so nothing to gather."""
        recorder = self.recorder
        if not recorder.is_running:
            return
        with torch._C.DisableTorchFunction():
            if (entry := self.begin(call, numbers)) is not None:
                entry.measured = _core.Measured()
                if recorder.wants_inputs:
                    entry.fields["input"] = recorder.text(entry, given, "input")
                if recorder.wants_outputs:
                    entry.fields["output"] = recorder.text(entry, made, "output")
                recorder.add(entry)
            recorder.selection.ends(call, "backward")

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
