"""Imitates another device below PyTorch's API: kernels that round differently, and one that is wrong."""

from collections.abc import Callable
from typing import Any

import torch
from msprobe.core.common.runtime import Runtime
from torch.utils._python_dispatch import TorchDispatchMode

HEAVY = (
    "mm addmm bmm convolution convolution_backward _softmax _softmax_backward_data _log_softmax "
    "_log_softmax_backward_data gelu gelu_backward silu silu_ silu_backward tanh tanh_backward sigmoid rsqrt "
    "native_layer_norm native_layer_norm_backward native_batch_norm native_batch_norm_backward "
    "_scaled_dot_product_flash_attention_for_cpu _scaled_dot_product_flash_attention_for_cpu_backward"
)
# The kernels whose last bits differ between devices.
INEXACT = frozenset(HEAVY.split())
FALLIBLE = INEXACT | {"add", "add_", "mul", "relu", "relu_", "threshold_backward", "embedding", "pow"}


def rms(value: torch.Tensor) -> torch.Tensor:
    return value.float().nan_to_num(0, 0, 0).square().mean().sqrt()


def spoil_last(value: torch.Tensor, share: float, filler: float) -> None:
    width = value.shape[-1]
    value[..., width - max(1, int(width * share)) :] = filler


FAULTS: dict[str, Callable[[torch.Tensor, torch.Generator], object]] = {
    "5 % too large": lambda value, _: value.mul_(1.05),
    "5 % too small": lambda value, _: value.mul_(0.95),
    "5 % offset": lambda value, _: value.add_(0.05 * rms(value)),
    "5 % noise": lambda value, random: value.add_(
        0.05 * rms(value) * torch.randn(value.shape, generator=random)
    ),
    "last quarter zero": lambda value, _: spoil_last(value, 0.25, 0),
    "NaN": lambda value, _: spoil_last(value, 0, torch.nan),
}


def halved_product(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    half = left.shape[-1] // 2
    return left[..., :half] @ right[..., :half, :] + left[..., half:] @ right[..., half:, :]


def stepwise_softmax(x: torch.Tensor, axis: int, _widen: bool) -> torch.Tensor:
    powers = (x - x.amax(axis, keepdim=True)).exp()
    return powers / powers.sum(axis, keepdim=True)


# The same functions, with every intermediate result rounded.
STEPWISE: dict[str, Callable[..., torch.Tensor]] = {
    "mm": halved_product,
    "bmm": halved_product,
    "addmm": lambda bias, left, right: halved_product(left, right) + bias,
    "_softmax": stepwise_softmax,
    "gelu": lambda x: 0.5 * x * (1 + torch.erf(x * 0.5**0.5)),
    "silu": lambda x: x * torch.sigmoid(x),
}


class Device(TorchDispatchMode):
    """`rounding` is "native", "stepwise" or "jitter". The fault strikes the kernel call of that number."""

    def __init__(self, rounding: str, fault: str | None = None, faulty_call: int = -1) -> None:
        super().__init__()
        self.rounding = rounding
        self.fault = fault
        self.faulty_call = faulty_call
        self.calls = 0
        self.random = torch.Generator().manual_seed(1)

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = func.overloadpacket.__name__
        if name not in FALLIBLE:
            return func(*args, **(kwargs or {}))
        # What happens inside a kernel must leave no trace in the dump.
        was_running, Runtime.is_running = Runtime.is_running, False
        result = self.run_kernel(name, func, args, kwargs or {})
        Runtime.is_running = was_running
        return result

    def run_kernel(self, name: str, func: Any, args: Any, kwargs: Any) -> Any:
        if self.rounding == "stepwise" and name in STEPWISE and not kwargs:
            result = STEPWISE[name](*args)
        else:
            result = func(*args, **kwargs)
        results = result if isinstance(result, tuple) else (result,)
        value = next((item for item in results if isinstance(item, torch.Tensor)), None)
        if value is None or not value.is_floating_point() or value.dim() == 0:
            return result
        if self.rounding == "jitter" and name in INEXACT:
            roundoff = torch.finfo(value.dtype).eps / 2
            noise = torch.randn(value.shape, generator=self.random, dtype=torch.float64)
            value.copy_(value * (1 + 0.5 * roundoff * noise))
        if self.calls == self.faulty_call and self.fault:
            FAULTS[self.fault](value, torch.Generator().manual_seed(self.calls))
        self.calls += 1
        return result
