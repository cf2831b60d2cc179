"""Records modules and the gradients of their parameters: level L0."""

from __future__ import annotations

import functools
import sys
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import torch
from torch.nn import Module
from torch.utils.hooks import RemovableHandle

from npuscope.pytorch.call_sites import CallSites
from npuscope.pytorch.entry import Call, Entry, list_text
from npuscope.pytorch.gradients import GradientWatcher, edge_of, next_node_number
from npuscope.pytorch.operator_calls import as_outputs
from npuscope.pytorch.recorder import Recorder
from npuscope.pytorch.values import tensors_in


@dataclass
class Watched:
    """A module, and its calls that are under way."""

    stem: str
    under_way: list[tuple[Call, Entry | None, int, list[Hashable]]] = field(default_factory=list)
    # The names of its trainable parameters, once they are hooked.
    trainable: list[str] | None = None
    gradients: Entry | None = None


def stems_of(models: list[Module], is_list: bool) -> dict[Module, str]:
    stems: dict[Module, str] = {}
    for index, model in enumerate(models):
        for path, module in model.named_modules():
            if module is not model and not isinstance(module, torch.jit.ScriptModule):
                stems.setdefault(
                    module, f"Module.{f'{index}.' if is_list else ''}{path}.{type(module).__name__}"
                )
    return stems


# The hooks are plain functions, so that a model can be copied or pickled while it has them.
def before_forward(module: Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    if not torch.compiler.is_compiling() and (calls := ModuleCalls.current) is not None:
        calls.enter(module, args, kwargs)


def after_forward(module: Module, args: tuple[Any, ...], result: Any) -> None:
    if not torch.compiler.is_compiling() and (calls := ModuleCalls.current) is not None:
        calls.leave(module, result)


class ModuleCalls:
    current: ClassVar[ModuleCalls | None] = None

    def __init__(self, recorder: Recorder, sites: CallSites, gradients: GradientWatcher) -> None:
        self._recorder = recorder
        self._sites = sites
        self._gradients = gradients
        self._watched: dict[Module, Watched] = {}
        self._module_hooks: dict[Module, list[RemovableHandle]] = {}
        self._parameter_hooks: list[RemovableHandle] = []

    def attach(self, stems: dict[Module, str]) -> None:
        ModuleCalls.current = self
        for module, stem in stems.items():
            self._watched.setdefault(module, Watched(stem)).stem = stem
            if module not in self._module_hooks:
                self._module_hooks[module] = [
                    module.register_forward_pre_hook(before_forward, with_kwargs=True),
                    module.register_forward_hook(after_forward, always_call=True),
                ]

    def detach(self, module: Module) -> None:
        for handle in self._module_hooks.pop(module, ()):
            handle.remove()

    def pause(self) -> None:
        for module in list(self._module_hooks):
            self.detach(module)
            self._watched[module].under_way.clear()
        self._recorder.modules.innermost = ModuleCalls.current = None

    def close(self) -> None:
        for handle in self._parameter_hooks:
            handle.remove()

    def finish_gradients(self) -> None:
        """Of modules with a parameter that got no gradient."""
        for watched in self._watched.values():
            self._add_gradients(watched)

    def enter(self, module: Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        recorder, watched = self._recorder, self._watched.get(module)
        if watched is None or not recorder.is_running:
            return
        with torch._C.DisableTorchFunction():
            call = recorder.modules.innermost = recorder.new_call(watched.stem, is_module=True)
            entry = recorder.begin(call, "forward", self._sites.at(sys._getframe(2)))
            if entry is not None and recorder.wants_inputs:
                entry.fields["input_args"] = recorder.text(entry, args, "input")
                entry.fields["input_kwargs"] = recorder.text(entry, kwargs, "kwargs") if kwargs else "{}"
            arguments = tensors_in((*args, *kwargs.values())) if torch.is_grad_enabled() else ()
            edges = [edge_of(argument) for argument in arguments if argument.requires_grad]
            watched.under_way.append((call, entry, next_node_number(), edges))

    def leave(self, module: Module, result: Any) -> None:
        recorder, watched = self._recorder, self._watched.get(module)
        if watched is None or not watched.under_way:
            return
        call, entry, first_node, edges = watched.under_way.pop()
        nodes = range(first_node, next_node_number())
        recorder.modules.innermost = call.parent
        if not recorder.is_running:
            return
        with torch._C.DisableTorchFunction():
            parameters = dict(module.named_parameters(recurse=False))
            if entry is not None:
                if recorder.wants_outputs:
                    entry.fields["output"] = recorder.text(entry, as_outputs(result), "output")
                if recorder.wants_inputs:
                    entry.fields["parameters"] = recorder.text(entry, parameters, "parameters")
                recorder.add(entry)
            recorder.selection.ends(call, "forward")
            if recorder.selection.backward and torch.is_grad_enabled():
                self._gradients.watch_module(call, nodes, edges, tensors_in([result]))
                if watched.trainable is None and recorder.has_values:
                    self._hook_parameters(watched, call, parameters)

    def _hook_parameters(
        self, watched: Watched, call: Call, parameters: dict[str, torch.nn.Parameter]
    ) -> None:
        watched.trainable = [name for name, it in parameters.items() if it.requires_grad and it.is_leaf]
        for name in watched.trainable:
            hook = functools.partial(self._hear_gradient, watched, call, name)
            self._parameter_hooks.append(parameters[name].register_post_accumulate_grad_hook(hook))

    def _hear_gradient(self, watched: Watched, call: Call, name: str, parameter: torch.Tensor) -> None:
        recorder = self._recorder
        if not recorder.is_running or not recorder.selection.begins(call, "backward"):
            return
        with torch._C.DisableTorchFunction():
            if watched.gradients is not None and name in watched.gradients.fields:
                self._add_gradients(watched)
            if watched.gradients is None:
                stem = f"{watched.stem}.parameters_grad"
                watched.gradients = recorder.new_entry(
                    f"{stem}.{recorder.next_number(stem)}", call.name("backward")
                )
            entry = watched.gradients
            entry.fields[name] = list_text([recorder.text(entry, parameter.grad, name)])
            if len(entry.fields) == len(watched.trainable or ()):
                self._add_gradients(watched)

    def _add_gradients(self, watched: Watched) -> None:
        entry, watched.gradients = watched.gradients, None
        if entry is not None:
            self._recorder.add(entry)
