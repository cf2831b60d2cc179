"""Where a call was made, and how it was written.

PyTorch hands a mode `a + b` as `a.add(b)`, and respells the arguments of its Python functions. msprobe names
entries and rows after what the user wrote, so that is read back from the calling instruction, once a place.
"""

import dis
import functools
import inspect
import json
import linecache
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from npuscope.pytorch.operators import Operator, as_python_operator

OWN_FOLDER = str(Path(__file__).parent)
# PyTorch's wrappers between a caller and the function that it named.
WRAPPER_FILES = ("/torch/_jit_internal.py", "/c10d_logger.py", "/torch/_ops.py", "/typing_extensions.py")
PSEUDO_PARENTS = {"/torch/optim/optimizer.py": "optimizer", "/torch/nn/utils/clip_grad.py": "clip_grad"}
# These two of torch.nn.functional never meet a mode; the method that they call does.
UNSEEN_FUNCTIONALS = ("sigmoid", "tanh")
CONSTANT_LOADS = ("LOAD_CONST", "LOAD_SMALL_INT")

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


@dataclass(frozen=True)
class Spelling:
    is_operator: bool = False
    # As in `2 * x`.
    is_reflected: bool = False
    # None where the arguments are unpacked from a list or a dict.
    positional_count: int | None = None
    keywords: tuple[str, ...] = ()


@functools.lru_cache(maxsize=1024)
def instructions_of(code: CodeType) -> list[dis.Instruction]:
    return [it for it in dis.get_instructions(code) if it.opname not in ("PRECALL", "EXTENDED_ARG")]


def left_operand_is_constant(earlier: list[dis.Instruction]) -> bool:
    depth = 0
    while earlier and depth < 1:
        instruction = earlier.pop()
        # Python 3.11 splits a call's effect on the stack between two instructions.
        if instruction.opname == "CALL":
            depth -= (instruction.arg or 0) + 1
        else:
            depth += dis.stack_effect(instruction.opcode, instruction.arg)
    return bool(earlier) and earlier[-1].opname in CONSTANT_LOADS


def spelling_at(frame: FrameType) -> Spelling:
    *earlier, current = [it for it in instructions_of(frame.f_code) if it.offset <= frame.f_lasti]
    if current.opname.startswith(("BINARY_", "INPLACE_")):
        return Spelling(is_operator=True, is_reflected=left_operand_is_constant(earlier))
    if current.opname.startswith(("UNARY_", "COMPARE_")):
        return Spelling(is_operator=True)
    if current.opname not in ("CALL", "CALL_KW", "CALL_METHOD", "CALL_FUNCTION", "CALL_FUNCTION_KW"):
        return Spelling()
    has_keywords = current.opname.endswith("_KW") or earlier[-1].opname == "KW_NAMES"
    keywords = frame.f_code.co_consts[earlier[-1].arg or 0] if has_keywords else ()
    return Spelling(positional_count=(current.arg or 0) - len(keywords), keywords=keywords)


def is_between(frame: FrameType) -> bool:
    """Whether a frame only passes a call on."""
    code = frame.f_code
    return (
        code.co_filename.startswith(OWN_FOLDER)
        or code.co_filename.endswith(WRAPPER_FILES)
        or code.co_name == "__torch_function__"
        or (code.co_name == "wrapped" and code.co_filename.endswith("/torch/_tensor.py"))
    )


def frame_text(frame: FrameType) -> str:
    code = frame.f_code
    source = linecache.getline(code.co_filename, frame.f_lineno or 0, frame.f_globals).strip()
    return f"File {code.co_filename}, line {frame.f_lineno}, in {code.co_name}, \n {source}"


def is_default(value: Any, parameter: inspect.Parameter) -> bool:
    default = parameter.default
    return value is default or (type(value) is type(default) in (int, float, str) and value == default)


class CallSite:
    """One whole stack."""

    def __init__(self, frames: list[FrameType]) -> None:
        # Sites are looked up by the addresses of these, so they must stay alive.
        self._codes = [frame.f_code for frame in frames]
        self.pseudo_parent = next(
            (
                name
                for code in self._codes
                for file, name in PSEUDO_PARENTS.items()
                if code.co_filename.endswith(file)
            ),
            None,
        )
        self.is_recompute = any(
            code.co_name in ("backward", "recompute_fn") and code.co_filename.endswith("/utils/checkpoint.py")
            for code in self._codes
        )
        # A Python function reaches a mode through handle_torch_function; neither is the caller.
        handing_over = {
            index for index, code in enumerate(self._codes) if code.co_name == "handle_torch_function"
        }
        callers = [
            frame
            for index, frame in enumerate(frames)
            if not (index in handing_over or index - 1 in handing_over or is_between(frame))
        ] or frames[-1:]
        self.frames_json = json.dumps([frame_text(frame) for frame in callers])
        self._spelling = spelling_at(callers[0])
        code = callers[0].f_code
        # No call encloses the backward pass, so a mode sees autograd's own calls and Python kernels there.
        self.is_internal = code.co_filename.endswith("/torch/autograd/__init__.py") or any(
            outer.co_name == "__torch_dispatch__" for outer in self._codes
        )
        is_unseen = code.co_name in UNSEEN_FUNCTIONALS and code.co_filename.endswith(
            "/torch/nn/functional.py"
        )
        self._name = f"Functional.{code.co_name}" if is_unseen else None

    def name_of(self, operator: Operator) -> str:
        if self._spelling.is_operator:
            return as_python_operator(operator.name, self._spelling.is_reflected)
        return self._name or operator.name

    def as_written(self, operator: Operator, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Arguments:
        """The arguments as the caller spelled them. One that is not at its default is never left out."""
        parameters = operator.parameters
        if not parameters:
            return args, kwargs
        count = self._spelling.positional_count
        count = len(args) if count is None else count + (parameters[0].name == "self")
        positional, named = [], {}
        for index, parameter in enumerate(parameters):
            value = args[index] if index < len(args) else kwargs.get(parameter.name, parameter.default)
            if index < count:
                positional.append(value)
            elif parameter.name in self._spelling.keywords or not is_default(value, parameter):
                named[parameter.name] = value
        in_order = {keyword: named[keyword] for keyword in self._spelling.keywords if keyword in named}
        return tuple(positional), in_order | named


class CallSites:
    """Formats each distinct stack once."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, ...], CallSite] = {}

    def at(self, innermost: FrameType) -> CallSite:
        places: list[int] = []
        frame: FrameType | None = innermost
        while frame is not None:
            places += (id(frame.f_code), frame.f_lasti)
            frame = frame.f_back
        key = tuple(places)
        site = self._known.get(key)
        if site is None:
            frames = [innermost]
            while (outer := frames[-1].f_back) is not None:
                frames.append(outer)
            site = self._known[key] = CallSite(frames)
        return site
