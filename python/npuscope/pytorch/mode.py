"""Sees every call of a PyTorch function, through the mode that PyTorch offers for that."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode, handle_torch_function, has_torch_function

from npuscope.pytorch.call_sites import CallSite, CallSites
from npuscope.pytorch.operators import Function, Operator, operator_of
from npuscope.pytorch.recorder import Recorder

RunOperator = Callable[[Operator, CallSite, Function, tuple[Any, ...], dict[str, Any]], Any]

BACKWARD_PASSES = frozenset([torch.Tensor.backward, torch.autograd.backward, torch.autograd.grad])
COLLECTIVES = (
    *(
        "all_reduce",
        "reduce",
        "broadcast",
        "gather",
        "scatter",
        "send",
        "recv",
        "all_to_all",
        "all_to_all_single",
    ),
    *("all_gather", "all_gather_into_tensor", "_all_gather_base"),
    *("reduce_scatter", "reduce_scatter_tensor", "_reduce_scatter_base"),
)
# Newer releases have this; it calls a function without asking the mode again.
redispatch = getattr(torch.overrides, "redispatch_function", None)


class OperatorMode(TorchFunctionMode):
    """PyTorch sets a mode aside while the mode handles a call, so only outermost calls arrive."""

    def __init__(
        self, recorder: Recorder, sites: CallSites, run: RunOperator, after_backward: Callable[[], None]
    ) -> None:
        self.is_muted = False
        self._recorder = recorder
        self._sites = sites
        self._run = run
        self._after_backward = after_backward
        self._backward_depth = 0

    def __torch_function__(
        self, function: Function, types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if torch.compiler.is_compiling() or not self._recorder.is_running:
            return function(*args, **kwargs)
        if function in BACKWARD_PASSES:
            return self._run_backward(function, types, args, kwargs)
        operator = operator_of(function)
        if operator is None or self.is_muted or not self._recorder.selection.admits(operator):
            return function(*args, **kwargs)
        site = self._sites.at(sys._getframe(1))
        return (
            function(*args, **kwargs)
            if site.is_internal
            else self._run(operator, site, function, args, kwargs)
        )

    def install(self) -> None:
        expose_collectives()
        self.__enter__()
        torch.overrides.has_torch_function = self._has_other_torch_function

    def remove(self) -> None:
        """Unlike `__exit__`, this leaves in place any mode that was entered later."""
        torch.overrides.has_torch_function = has_torch_function
        above = []
        while self in torch.overrides._get_current_function_mode_stack():
            above.append(torch.overrides._pop_mode())
        for mode in reversed(above[:-1]):
            torch.overrides._push_mode(mode)

    def _has_other_torch_function(self, arguments: Any) -> bool:
        """nn.MultiheadAttention asks this, and under a mode would leave its fused path for inference."""
        if torch.compiler.is_compiling() or torch.overrides._get_current_function_mode() is not self:
            return bool(has_torch_function(arguments))
        with torch.overrides._pop_mode_temporarily():
            return bool(has_torch_function(arguments))

    def _run_backward(
        self, function: Function, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """Keeps the mode on, for recomputed activations and for the collectives in custom gradients."""
        self._backward_depth += 1
        try:
            if function is torch.Tensor.backward and not has_torch_function(args):
                with self:
                    return torch.autograd.backward(args[0], kwargs.pop("gradient", None), **kwargs)
            if redispatch is None or has_torch_function(args):
                return function(*args, **kwargs)
            with self:
                return redispatch(function, types, args, kwargs)
        finally:
            self._backward_depth -= 1
            if self._backward_depth == 0:
                with torch._C.DisableTorchFunction():
                    self._after_backward()


def overridable(function: Function, name: str) -> Function:
    """A function that modes see as one call, as they see PyTorch's own."""

    @functools.wraps(function)
    def visible(*args: Any, **kwargs: Any) -> Any:
        # With no tensor to ask, this is true just when a mode is on.
        if has_torch_function((None,)):
            return handle_torch_function(visible, (), *args, **kwargs)
        return function(*args, **kwargs)

    visible.npuscope_name = name  # type: ignore[attr-defined]
    return visible


@functools.cache
def expose_collectives() -> None:
    """Shows modes the collectives that PyTorch does not: in older releases all, and later the old names.

    isend and irecv must stay as they are, since `P2POp` recognises them by identity.
    """
    for name in COLLECTIVES:
        function: Any = getattr(torch.distributed, name, None)
        code = getattr(inspect.unwrap(function), "__code__", None)
        if code is not None and "handle_torch_function" not in code.co_names:
            setattr(torch.distributed, name, overridable(function, f"Distributed.{name}"))
