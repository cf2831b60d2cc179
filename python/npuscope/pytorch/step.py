"""One recorded step: its files, and the mode and hooks that are on only while it records."""

from typing import Any, TypeAlias

import torch
from torch.nn import Module
from torch.utils.hooks import RemovableHandle

from npuscope.pytorch.call_sites import CallSites
from npuscope.pytorch.checks import Cut
from npuscope.pytorch.config import Settings
from npuscope.pytorch.files import StepFiles
from npuscope.pytorch.free_benchmark import FreeBenchmark
from npuscope.pytorch.gradients import GradientWatcher
from npuscope.pytorch.mode import OperatorMode
from npuscope.pytorch.module_calls import ModuleCalls, stems_of
from npuscope.pytorch.operator_calls import OperatorCalls
from npuscope.pytorch.recorder import Recorder
from npuscope.pytorch.saved_values import SavedValues
from npuscope.pytorch.triggers import Trigger

Models: TypeAlias = Module | list[Module] | tuple[Module, ...]


def request_cuts(request_id: str, scheduled_tokens: dict[str, int] | None) -> tuple[Cut, ...]:
    """A batch of requests lies along the first axis, in the order in which they are scheduled."""
    counts = scheduled_tokens or {}
    if request_id not in counts:
        return ()
    begin = sum(list(counts.values())[: list(counts).index(request_id)])
    return (Cut(0, begin, begin + counts[request_id], sum(counts.values())),)


class Step:
    def __init__(
        self,
        settings: Settings,
        number: int,
        rank: int | None,
        sites: CallSites,
        trigger: Trigger | None,
        benchmark: FreeBenchmark | None,
    ) -> None:
        if trigger is not None:
            trigger.begin_step(number, rank)
        self.is_started = False
        self.recorder = recorder = Recorder(settings, StepFiles(settings, number, rank), trigger)
        self.saved_values = SavedValues(recorder)
        self._settings = settings
        self._gradients = GradientWatcher(recorder)
        self._operators = OperatorCalls(recorder, self._gradients)
        self._modules = ModuleCalls(recorder, sites, self._gradients)
        if benchmark is not None:
            benchmark.begin_step(recorder, number)
        self._mode = OperatorMode(recorder, sites, (benchmark or self._operators).run, self._finish_backward)
        self._token_counter: RemovableHandle | None = None
        self._whole_module: Module | None = None

    def start(
        self, model: Models | None, token_range: list[int] | None, scheduled_tokens: dict[str, int] | None
    ) -> None:
        if self.is_started:
            return
        self.is_started = True
        recorder, options, level = self.recorder, self._settings.options, self._settings.level
        recorder.tensors.cuts = options.slice + request_cuts(options.request_id, scheduled_tokens)
        recorder.is_running = not recorder.is_over and token_range is None
        models = [model] if isinstance(model, Module) else list(model or ())
        if token_range is not None:
            self._count_tokens(models[0], range(token_range[0], token_range[1] + 1))
        if level in ("L0", "mix"):
            self._modules.attach(stems_of(models, is_list=not isinstance(model, Module)))
        if level in ("L1", "mix"):
            self._mode.install()

    def stop(self) -> None:
        if not self.is_started:
            return
        self.is_started = self.recorder.is_running = False
        self._mode.remove()
        self._modules.pause()
        if self._token_counter is not None:
            self._token_counter.remove()
        with torch._C.DisableTorchFunction():
            self._finish_backward()
            self._operators.settle_collectives()
            self.recorder.flush()

    def close(self, rank: int | None) -> None:
        self.stop()
        self._modules.close()
        with torch._C.DisableTorchFunction():
            self._operators.settle_collectives(is_last_chance=True)
            self.saved_values.finish()
            self.recorder.flush()
        self.recorder.files.close(rank)

    def begin_whole_module(self, module: Module, name: str) -> None:
        self._whole_module = module
        self._modules.attach({module: f"Module.{name}.{type(module).__name__}"})
        self._mode.is_muted = True

    def end_whole_module(self) -> None:
        if self._whole_module is not None and self._settings.level == "L1":
            self._modules.detach(self._whole_module)
        self._whole_module = None
        self._mode.is_muted = False

    def _finish_backward(self) -> None:
        self._gradients.finish_all()
        self._modules.finish_gradients()

    def _count_tokens(self, model: Module, wanted: range) -> None:
        passes = 0

        def before_pass(*_: Any) -> None:
            nonlocal passes
            self.recorder.is_running = passes in wanted and not self.recorder.is_over
            passes += 1

        self._token_counter = model.register_forward_pre_hook(before_pass)
