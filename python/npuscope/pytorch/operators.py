"""What the collector knows of a PyTorch function: msprobe's name for it, and how it treats its arguments."""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

Function = Callable[..., Any]

# Tensor methods and functions that only ask about a tensor, or manage it.
QUERIES = re.compile(
    r"_?is_\w+|_?(has|get|set)_\w+|register_\w+|__(get|set|delete|len|bool|int|float|index|complex|contains)__"
    r"|__(repr|format|hash|dir|array\w*|dlpack\w*|deepcopy|reduce_ex|setstate)__|\w*(storage|data_ptr)\w*"
    r"|size|dim|dim_order|ndimension|stride|numel|nelement|element_size|item|tolist|numpy|equal|allclose"
    r"|requires_grad_|retain_grad|detach_?|record_stream|share_memory_|result_type|promote_types|can_cast"
    r"|_assert\w*|sym_\w+|_nnz|(dense|sparse)_dim"
)
# Calls that reshape, split, join, cast or create, which the risk level FOCUS leaves out.
REARRANGING = re.compile(
    r"(un)?squeeze|(reshape|view|expand|type)(_as)?|(un)?flatten|ravel|t|transpose|permute|movedim|moveaxis"
    r"|swap(axes|dims)|contiguous|repeat(_interleave)?|tile|unfold|\w*(chunk|split)\w*|unbind|\w*stack|cat"
    r"|concat(enate)?|atleast_\dd|to|cpu|cuda|npu|c?float|double|half|bfloat16|int|long|byte|char|bool|clone"
    r"|clamp|(new_)?(empty|zeros|ones|full)(_like)?|tensor|as_tensor|arange|(lin|log)space|eye|diag\w*|tri[ul]\w*"
)
# What the risk level CORE keeps, besides collectives and the NPU's own operators.
CORE = re.compile(
    r"(linalg\.)?(_*matmul_*|multi_dot|vecdot)|(b?add)?b?m[mv]_?|(bi)?linear|einsum|_?conv(\dd|_t\w+|olution)"
    r"|\w*(batch|instance|layer|group|rms|response)_norm\w*|embedding\w*|\w*attention\w*|_fused_\w+"
)
MAKES_UNINITIALISED = re.compile(r"(new_)?empty\w*|new|resize_(as_)?")
# Calls that replace all of their first argument, which until then may hold anything.
OVERWRITES = re.compile(
    r"(_foreach_)?(copy|fill|zero)_|(normal|uniform|random|exponential|resize)_|init\.\w+"
)
# The position of the argument that a collective receives into.
RECEIVE_BUFFERS = (
    (re.compile(r"i?recv|scatter|_?(all_gather|reduce_scatter|all_to_all)\w*"), 0),
    (re.compile("gather"), 1),
)
AUGMENTED_ASSIGNMENT = re.compile(r"__i(add|sub|mul|\w*div|mod|pow|and|x?or|[lr]shift)__|__setitem__")

PREFIX_OF_MODULE = {
    "torch.nn.functional": "Functional",
    "torch._C._nn": "Functional",
    "torch.functional": "Torch",
    "torch.nn.init": "Torch.init",
    "torch._C._linalg": "Torch.linalg",
    "torch._C._fft": "Torch.fft",
    "torch._C._special": "Torch.special",
    "torch.distributed.distributed_c10d": "Distributed",
}
PREFIX_OF_NAMESPACE = {"aten": "Aten", "npu": "NPU"}
PUBLIC_NAMES = {
    "Functional.log_sigmoid": "Functional.logsigmoid",
    "Functional._threshold": "Functional.threshold",
    "Torch.lstm": "VF.lstm",
}
# The methods behind Python's operators, where the names differ.
OPERATOR_OF_METHOD = {"div": "truediv", "remainder": "mod", "floor_divide": "floordiv"}


@dataclass(frozen=True)
class Operator:
    # Such as "Functional.linear".
    name: str
    is_collective: bool
    is_in_place: bool
    is_rearranging: bool
    is_core: bool
    makes_uninitialised: bool
    # The position of an argument whose values before the call mean nothing.
    overwritten: int | None
    # Of a function written in Python; a built-in or variadic one has none.
    parameters: tuple[inspect.Parameter, ...]


def is_functional(function: Function) -> bool:
    """Whether a function of `torch` is also the one of its name in `torch.nn.functional`, as conv2d is."""
    namesake = getattr(torch.nn.functional, function.__name__, None)
    return namesake is not None and getattr(namesake, "__module__", None) != "torch.nn.functional"


def full_name(function: Function) -> str | None:
    if name := getattr(function, "npuscope_name", None):
        return str(name)
    name = getattr(function, "__name__", "")
    module = getattr(function, "__module__", None) or ""
    owner = getattr(function, "__qualname__", "").partition(".")[0]
    if module.startswith("torch._ops."):
        namespace = module.removeprefix("torch._ops.")
        prefix = PREFIX_OF_NAMESPACE.get(namespace, namespace)
        return None if namespace in ("profiler", "prim") else f"{prefix}.{name.partition('.')[0]}"
    if owner in ("Tensor", "TensorBase", "_TensorBase"):
        return f"Tensor.{name}"
    if owner == "_VariableFunctionsClass":
        return f"{'Functional' if is_functional(function) else 'Torch'}.{name}"
    if module in PREFIX_OF_MODULE:
        family = PREFIX_OF_MODULE[module].partition(".")[2]
        return f"{PREFIX_OF_MODULE[module]}.{name.removeprefix(family + '_') if family else name}"
    return None


def parameters_of(function: Function) -> tuple[inspect.Parameter, ...]:
    if not inspect.isfunction(inspect.unwrap(function)):
        return ()
    # The pooling functions take *args, and choose between two functions of one signature.
    choices = getattr(getattr(torch, "_jit_internal", None), "boolean_dispatched", {}).get(function)
    parameters = tuple(inspect.signature(choices["if_false"] if choices else function).parameters.values())
    return () if any(it.kind in (it.VAR_POSITIONAL, it.VAR_KEYWORD) for it in parameters) else parameters


@functools.cache
def operator_of(function: Function) -> Operator | None:
    """None for what computes nothing, such as `size` or the switch of a mode."""
    name = full_name(function)
    if name is None:
        return None
    prefix, _, short = PUBLIC_NAMES.get(name, name).partition(".")
    if QUERIES.fullmatch(short):
        return None
    is_collective = prefix == "Distributed"
    if is_collective:
        overwritten = next((place for pattern, place in RECEIVE_BUFFERS if pattern.fullmatch(short)), None)
    else:
        overwritten = 0 if OVERWRITES.fullmatch(short) else None
    return Operator(
        name=f"{prefix}.{short}",
        is_collective=is_collective,
        is_in_place=bool(re.search("[^_]_$", short) or AUGMENTED_ASSIGNMENT.fullmatch(short)),
        is_rearranging=bool(REARRANGING.fullmatch(short)),
        is_core=is_collective or prefix == "NPU" or bool(CORE.fullmatch(short)),
        makes_uninitialised=bool(MAKES_UNINITIALISED.fullmatch(short)),
        overwritten=overwritten,
        parameters=parameters_of(function),
    )


@functools.cache
def as_python_operator(name: str, is_reflected: bool) -> str:
    """PyTorch reports `a + b` as Tensor.add, which msprobe calls Tensor.__add__."""
    prefix, _, method = name.partition(".")
    if prefix != "Tensor" or method.startswith("__"):
        return name
    form = "i" if method.endswith("_") else "r" if is_reflected else ""
    method = method.removesuffix("_").removeprefix("bitwise_")
    return f"Tensor.__{form}{OPERATOR_OF_METHOD.get(method, method)}__"
