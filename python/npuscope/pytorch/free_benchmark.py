"""The task free_benchmark: runs each operator again on slightly changed inputs, and lists the unstable."""

import contextlib
import csv
import io
import math
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from npuscope.pytorch.call_sites import Arguments, CallSite
from npuscope.pytorch.config import Settings
from npuscope.pytorch.entry import Call
from npuscope.pytorch.files import FILE_MODE, STABILITY_FILE, already_there, make_private_folder
from npuscope.pytorch.operators import Function, Operator
from npuscope.pytorch.perturbations import (
    BACKWARD_FLOOR,
    DEFAULT_THRESHOLD,
    NOISE,
    PERTURBATIONS,
    THRESHOLDS,
    largest_ratio,
)
from npuscope.pytorch.recorder import Recorder
from npuscope.pytorch.tensors import unobserved
from npuscope.pytorch.values import tensors_in

COLUMNS = ("rank", "pert_mode", "stage", "step", "api_name", "max_rel", "dtype", "shape", "output_index")


def is_real(tensor: torch.Tensor) -> bool:
    return tensor.dtype in NOISE and tensor.layout == torch.strided and tensor.numel() > 0


@contextlib.contextmanager
def aside(device: torch.device) -> Iterator[None]:
    """What runs within leaves no trace in autograd or in the random numbers to come."""
    devices = [] if device.type == "cpu" else [device]
    with unobserved(), torch.random.fork_rng(devices, device_type=device.type):
        yield


def changed(arguments: Arguments, mode: str, is_tracked: bool = False) -> Arguments:
    """Copies, since an operator may write to any argument, as batch_norm does to its running mean."""

    def change(tensor: torch.Tensor) -> torch.Tensor:
        copy = tensor.to("cpu" if mode == "to_cpu" else tensor.device, copy=True)
        copy = PERTURBATIONS[mode](copy) if is_real(copy) else copy
        return copy.requires_grad_() if is_tracked and tensor.requires_grad else copy

    result: Arguments = tree_map_only(torch.Tensor, change, arguments)
    return result


def attempt(function: Function, arguments: Arguments, mode: str, device: torch.device) -> Any:
    """None if the operator refuses the changed inputs."""
    is_wider = mode == "improve_precision"
    casts = torch.autocast(device.type, enabled=False) if is_wider else contextlib.nullcontext()
    with contextlib.suppress(RuntimeError, ValueError, IndexError), casts:
        return function(*arguments[0], **arguments[1])
    return None


class FreeBenchmark:
    """Lasts the whole run, since thresholds are tuned over several steps."""

    def __init__(self, settings: Settings, rank: int | None) -> None:
        self.path = Path(settings.dump_path, STABILITY_FILE)
        self.unstable_count = 0
        self._options = options = settings.options
        self._mode = "to_cpu" if options.fuzz_device == "cpu" else options.pert_mode
        self._rank = rank
        self._step = 0
        self._thresholds: dict[tuple[str, torch.dtype], float] = {}
        self._samples: Counter[str] = Counter()
        make_private_folder(self.path.parent)
        try:
            self._append(COLUMNS, os.O_CREAT | os.O_EXCL)
        except FileExistsError:
            # Ranks share the file, and each refuses its own earlier step folders.
            if rank is None:
                raise already_there(self.path) from None

    def begin_step(self, recorder: Recorder, step: int) -> None:
        self._recorder = recorder
        self._step = step

    def run(
        self,
        operator: Operator,
        site: CallSite,
        function: Function,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        call = self._recorder.new_call(site.name_of(operator))
        selection = self._recorder.selection
        is_chosen = selection.begins(call, "forward")
        selection.ends(call, "forward")
        reals = [tensor for tensor in tensors_in((args, kwargs)) if is_real(tensor)]
        is_inert = operator.is_rearranging or operator.makes_uninitialised or operator.overwritten is not None
        if not is_chosen or not reals or is_inert or operator.is_collective or kwargs.get("generator"):
            return function(*args, **kwargs)
        if self._options.fuzz_stage == "backward":
            return self._check_backward(call, function, (args, kwargs), reals[0].device)
        if self._options.handler_type == "fix" and not operator.is_in_place and not kwargs.get("inplace"):
            return self._fix(function, (args, kwargs), reals[0].device)
        return self._check_forward(call, function, (args, kwargs), reals[0].device)

    def _check_forward(
        self, call: Call, function: Function, arguments: Arguments, device: torch.device
    ) -> Any:
        # The trials come first: they then see unchanged inputs, and draw the same random numbers.
        with aside(device):
            trial = attempt(function, changed(arguments, self._mode), self._mode, device)
        on_cpu = None
        if self._is_preheating(call, device):
            with aside(device):
                on_cpu = attempt(function, changed(arguments, "to_cpu"), "to_cpu", device)
        result = function(*arguments[0], **arguments[1])
        with unobserved():
            references = tensors_in([on_cpu])
            for index, pair in enumerate(zip(tensors_in([result]), tensors_in([trial]), strict=False)):
                self._judge(call, "forward", index, *pair, references[index] if references else None)
        return result

    def _check_backward(
        self, call: Call, function: Function, arguments: Arguments, device: torch.device
    ) -> Any:
        if not torch.is_grad_enabled() or not any(tensor.requires_grad for tensor in tensors_in(arguments)):
            return function(*arguments[0], **arguments[1])
        trials = []
        for mode in ("no_change", self._mode):
            # Hooks of our own keep activation checkpointing from counting what the trials save.
            with aside(device), torch.autograd.graph.saved_tensors_hooks(torch.Tensor.detach, lambda it: it):
                copies = changed(arguments, mode, is_tracked=True)
                with torch.enable_grad():
                    output = next(iter(tensors_in([attempt(function, copies, mode, device)])), None)
            trials.append((output, [tensor for tensor in tensors_in(copies) if tensor.requires_grad]))
        result = function(*arguments[0], **arguments[1])
        first = next(iter(tensors_in([result])), None)
        if (
            first is not None
            and first.grad_fn is not None
            and all(it is not None and it.requires_grad for it, _ in trials)
        ):
            position = first.output_nr
            first.grad_fn.register_prehook(
                lambda gradients: self._run_backward(call, trials, gradients[position])
            )
        return result

    def _run_backward(self, call: Call, trials: list[tuple[Any, list[torch.Tensor]]], gradient: Any) -> None:
        if not trials or gradient is None or not self._recorder.is_running:
            return
        with torch._C.DisableTorchFunction(), unobserved():
            plain, perturbed = (
                torch.autograd.grad(output, inputs, gradient.to(output), allow_unused=True)
                for output, inputs in trials
            )
            trials.clear()
            for index, pair in enumerate(zip(plain, perturbed, strict=False)):
                if pair[0] is not None and pair[1] is not None:
                    self._judge(call, "backward", index, *pair, None)

    def _fix(self, function: Function, arguments: Arguments, device: torch.device) -> Any:
        """The run goes on with the perturbed result, in the type and on the device of the plain one."""
        with aside(device):
            trial = attempt(function, changed(arguments, self._mode), self._mode, device)
        if trial is None:
            return function(*arguments[0], **arguments[1])
        # The plain call also makes any change that the operator should make to its arguments.
        with aside(device):
            likes = iter(tensors_in([function(*arguments[0], **arguments[1])]))
        result = attempt(function, changed(arguments, self._mode), self._mode, device)
        return tree_map_only(torch.Tensor, lambda tensor: tensor.to(next(likes)), result)

    def _is_preheating(self, call: Call, device: torch.device) -> bool:
        options = self._options
        if options.if_preheat is False or device.type == "cpu" or self._step >= options.preheat_step:
            return False
        self._samples[call.stem] += 1
        return self._samples[call.stem] <= options.max_sample

    def _judge(
        self,
        call: Call,
        stage: str,
        index: int,
        plain: torch.Tensor,
        trial: torch.Tensor,
        on_cpu: torch.Tensor | None,
    ) -> None:
        if not is_real(plain) or plain.shape != trial.shape:
            return
        floor = BACKWARD_FLOOR if stage == "backward" else math.sqrt(NOISE[plain.dtype])
        usual = THRESHOLDS.get(plain.dtype, DEFAULT_THRESHOLD)
        if self._mode == "no_change":
            floor, usual = torch.finfo(torch.float64).tiny, 1.0
        ratio = largest_ratio(plain, trial, floor)
        key = (call.stem, plain.dtype)
        if ratio <= self._thresholds.get(key, usual):
            return
        if on_cpu is not None and math.isfinite(ratio) and largest_ratio(plain, on_cpu, floor) <= usual:
            # The device agrees with the CPU, so this much movement is in the operator's nature.
            self._thresholds[key] = ratio
            return
        self.unstable_count += 1
        name = f"{call.stem}.{call.number}"
        self._append(
            (
                self._rank,
                self._mode,
                stage,
                self._step,
                name,
                ratio - 1,
                plain.dtype,
                list(plain.shape),
                index,
            )
        )

    def _append(self, row: tuple[Any, ...], flags: int = 0) -> None:
        line = io.StringIO()
        csv.writer(line, lineterminator="\n").writerow(row)
        with os.fdopen(os.open(self.path, os.O_WRONLY | os.O_APPEND | flags, FILE_MODE), "w") as file:
            file.write(line.getvalue())
