"""PrecisionDebugger, with msprobe's methods."""

from __future__ import annotations

import atexit
import functools
import os
import warnings
from typing import Any, ClassVar

import torch
from torch.nn import Module

from npuscope.errors import UsageError
from npuscope.pytorch.checks import is_integer
from npuscope.pytorch.mode import overridable
from npuscope.pytorch.run import Run
from npuscope.pytorch.step import Models


class PrecisionDebugger:
    """Records the calls of a run between `start` and `stop`, a folder for each `step`.

    The arguments override config.json, which may be left out. A process has one debugger: the methods work
    on the class too, and constructing another returns the first until that is closed. As a context manager
    it records one step, after which a debugger with other arguments may also replace it.
    """

    _instance: ClassVar[PrecisionDebugger | None] = None
    _arguments: dict[str, Any]
    _run: Run
    _is_replaceable: bool

    def __new__(
        cls,
        config_path: str | os.PathLike[str] | None = None,
        task: str | None = None,
        dump_path: str | os.PathLike[str] | None = None,
        level: str | None = None,
        model: Models | None = None,
        step: list[int | str] | None = None,
    ) -> PrecisionDebugger:
        # Today's msprobe has `step` where 1.0.1 has `model`.
        steps: Any = step
        if step is None and isinstance(model, list) and not any(isinstance(it, Module) for it in model):
            model, steps = None, model
        overrides = {"task": task, "dump_path": dump_path, "level": level, "step": steps}
        arguments = {
            key: it for key, it in {"config_path": config_path, **overrides}.items() if it is not None
        }
        first = cls._instance
        if first is not None and arguments and arguments != first._arguments:
            if first._is_replaceable:
                cls.close()
            else:
                message = (
                    "a PrecisionDebugger exists and keeps its settings; close() it before making another"
                )
                warnings.warn(message, stacklevel=2)
        if cls._instance is None:
            self = super().__new__(cls)
            self._arguments, self._run, self._is_replaceable = arguments, Run(config_path, overrides), False
            PrecisionDebugger._instance = self
            if self._run.settings.enable_dataloader:
                step_at_each_fetch()
        assert cls._instance is not None
        if model is not None:
            cls._instance._run.model = model
        return cls._instance

    def __enter__(self) -> PrecisionDebugger:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.step()
        self._is_replaceable = True

    @classmethod
    def start(
        cls,
        model: Models | None = None,
        token_range: list[int] | None = None,
        rank_id: int | None = None,
        scheduled_tokens: dict[str, int] | None = None,
    ) -> None:
        """Begins or resumes recording, if this step and rank are chosen.

        The levels L0 and mix need `model`. `token_range=[first, last]` keeps only those forward passes.
        `scheduled_tokens` maps each request of a batch to its number of tokens, for `request_id`.
        """
        cls._current_run().start(model, token_range, rank_id, scheduled_tokens)

    @classmethod
    def stop(cls) -> None:
        """Pauses, and brings the files up to date."""
        cls._current_run().stop()

    @classmethod
    def step(cls) -> None:
        """Ends the step. The next one has its own folder, and numbers its calls from 0."""
        cls._current_run().step()

    @classmethod
    def close(cls) -> None:
        """Ends the run, as the end of the process does."""
        instance, PrecisionDebugger._instance = cls._instance, None
        if instance is not None:
            instance._run.finish()

    @classmethod
    def set_init_step(cls, step: int) -> None:
        """Gives the coming step its number, for a run that resumes from a checkpoint."""
        if not is_integer(step) or step < 0:
            raise UsageError(f"step cannot be {step!r}. It must be an integer from 0")
        cls._current_run().step_number = step

    @classmethod
    def save(cls, variable: Any, name: str, save_backward: bool = True) -> None:
        """At the level debug, records a value and its gradient. At other levels it does nothing."""
        run = cls._current_run()
        if run.settings.level == "debug":
            run.start()
            if run.current is not None:
                run.current.saved_values.save(variable, name, save_backward)

    @classmethod
    def module_dump(cls, module: Module, dump_name: str) -> None:
        """Until `module_dump_end`, records this module as a whole, and no operators."""
        step = cls._current_run().current
        if step is not None and step.is_started:
            step.begin_whole_module(module, dump_name)

    @classmethod
    def module_dump_end(cls) -> None:
        if (step := cls._current_run().current) is not None:
            step.end_whole_module()

    @staticmethod
    def register_custom_api(module: Any, api: str, api_prefix: str | None = None) -> None:
        """Records a function of a Python module as one call, rather than the operators that it calls."""
        function = getattr(module, api, None)
        if not callable(function):
            raise UsageError(f"{module!r} has no function {api!r}")
        if not hasattr(function, "npuscope_name"):
            setattr(module, api, overridable(function, f"{api_prefix or module.__name__}.{api}"))

    @staticmethod
    def restore_custom_api(module: Any, api: str) -> None:
        function: Any = getattr(module, api, None)
        if hasattr(function, "npuscope_name"):
            setattr(module, api, function.__wrapped__)

    @classmethod
    def _current_run(cls) -> Run:
        if cls._instance is None:
            raise UsageError("there is no PrecisionDebugger yet: construct one first")
        return cls._instance._run


@functools.cache
def step_at_each_fetch() -> None:
    """PyTorch has no hook for a data loader's fetch, so `enable_dataloader` wraps that one method."""
    iterator: Any = torch.utils.data.dataloader._BaseDataLoaderIter
    fetch = iterator.__next__
    runs_in_a_step: set[Run] = set()

    @functools.wraps(fetch)
    def fetch_between_steps(self: Any) -> Any:
        debugger = PrecisionDebugger._instance
        if debugger is None or not debugger._run.settings.enable_dataloader:
            return fetch(self)
        run = debugger._run
        if run in runs_in_a_step:
            runs_in_a_step.remove(run)
            run.step()
        batch = fetch(self)
        runs_in_a_step.add(run)
        run.start()
        return batch

    iterator.__next__ = fetch_between_steps


def leave_to_parent() -> None:
    if PrecisionDebugger._instance is not None:
        PrecisionDebugger._instance._run.abandon()
        PrecisionDebugger._instance._is_replaceable = True


atexit.register(PrecisionDebugger.close)
os.register_at_fork(after_in_child=leave_to_parent)
