"""A whole run: which of its steps and ranks are recorded."""

import os
import shlex
from pathlib import Path
from typing import Any

import torch.distributed as dist
from torch.nn import Module

from npuscope.errors import OutputError, UsageError
from npuscope.pytorch import seeding
from npuscope.pytorch.call_sites import CallSites
from npuscope.pytorch.checks import is_integer
from npuscope.pytorch.config import Settings, load_settings
from npuscope.pytorch.files import refuse_earlier_dump
from npuscope.pytorch.free_benchmark import FreeBenchmark
from npuscope.pytorch.recorder import tell
from npuscope.pytorch.step import Models, Step
from npuscope.pytorch.triggers import trigger_of


def check_start(settings: Settings, model: Any, token_range: Any) -> None:
    models = model if isinstance(model, list | tuple) else [model]
    if model is not None and not (models and all(isinstance(it, Module) for it in models)):
        raise UsageError(f"model must be a torch.nn.Module or a list of them, not {type(model).__name__}")
    if model is None and (settings.level in ("L0", "mix") or token_range is not None):
        needs = "token_range" if token_range is not None else f"level {settings.level}"
        raise UsageError(f"{needs} needs the model: pass it to start() or to PrecisionDebugger")
    is_pair = (
        isinstance(token_range, list | tuple) and len(token_range) == 2 and all(map(is_integer, token_range))
    )
    if token_range is not None and not (is_pair and 0 <= token_range[0] <= token_range[1]):
        raise UsageError(f"token_range cannot be {token_range!r}. It must be [first, last], from 0")


class Run:
    def __init__(self, config_path: str | os.PathLike[str] | None, overrides: dict[str, Any]) -> None:
        self.settings = load_settings(config_path, overrides)
        self.model: Models | None = None
        self.step_number = 0
        self.current: Step | None = None
        self._config_path = None if config_path is None else Path(config_path).absolute()
        self._overrides = overrides
        self._config_time = self._read_config_time()
        self._rank_given: int | None = None
        self._sites = CallSites()
        self._has_recorded: bool
        self._has_reported: bool
        self._begin_dump()
        if self.settings.seed is not None:
            seeding.seed_all(self.settings.seed or seeding.DEFAULT_SEED)
        if self.settings.is_deterministic:
            seeding.use_deterministic_algorithms()

    def start(
        self,
        model: Models | None = None,
        token_range: list[int] | None = None,
        rank_id: int | None = None,
        scheduled_tokens: dict[str, int] | None = None,
    ) -> None:
        self.model = self.model if model is None else model
        self._rank_given = self._rank_given if rank_id is None else rank_id
        if self.current is None:
            if self.settings.dump_enable is not None:
                self._reload_config()
            if self._has_checked_folder and not self._is_wanted_step():
                return
            check_start(self.settings, self.model, token_range)
            self.current = self._open_step()
        if self.current is not None:
            self.current.start(self.model, token_range, scheduled_tokens)

    def stop(self) -> None:
        if self.current is not None:
            self.current.stop()

    def step(self) -> None:
        self._close_step()
        self.step_number += 1
        if self.step_number == self._last_step + 1:
            self.finish()

    def finish(self) -> None:
        """Writes what is left, and says what to do with the dump."""
        self._close_step()
        if self._has_recorded and not self._has_reported:
            self._has_reported = True
            tell(self._report())

    def abandon(self) -> None:
        """In a forked child, such as a data loader's worker, which must leave the parent's files alone."""
        if self.current is not None:
            self.current.recorder.is_running = False
            self.current.recorder.tensors.queue.keep_forever()
        self.current = None
        self._has_ended = self._has_reported = True

    def _begin_dump(self) -> None:
        self._last_step = max(self.settings.step, default=-1)
        self._trigger = trigger_of(self.settings)
        self._benchmark: FreeBenchmark | None = None
        self._entry_count = 0
        self._has_checked_folder = self._has_recorded = self._has_reported = self._has_ended = False

    def _read_config_time(self) -> int | None:
        if self.settings.dump_enable is None or self._config_path is None or not self._config_path.exists():
            return None
        return self._config_path.stat().st_mtime_ns

    def _reload_config(self) -> None:
        changed_at = self._read_config_time()
        if changed_at in (None, self._config_time):
            return
        self._config_time = changed_at
        try:
            settings = load_settings(self._config_path, self._overrides)
        except UsageError as error:
            tell(f"{error}. The earlier settings stay.")
            return
        self.finish()
        self.settings = settings
        self._begin_dump()

    def _rank(self) -> int | None:
        if self._rank_given is not None:
            return self._rank_given
        if dist.is_available() and dist.is_initialized():
            return int(dist.get_rank())
        # A launcher says so before the process group starts.
        announced = os.environ.get("RANK", "")
        return int(announced) if announced.isdecimal() else None

    def _is_wanted_step(self) -> bool:
        return not self.settings.step or self.step_number in self.settings.step

    def _open_step(self) -> Step | None:
        settings = self.settings
        if self._has_ended or settings.dump_enable is False:
            return None
        rank = self._rank()
        if settings.rank and rank is not None and rank not in settings.rank:
            return None
        try:
            if not self._has_checked_folder:
                refuse_earlier_dump(settings, rank, self.step_number)
                if settings.task == "free_benchmark":
                    self._benchmark = FreeBenchmark(settings, rank)
                self._has_checked_folder = True
            if not self._is_wanted_step():
                return None
            return Step(settings, self.step_number, rank, self._sites, self._trigger, self._benchmark)
        except OutputError:
            raise
        except OSError as error:
            raise OutputError(f"{settings.dump_path}: cannot write the dump there: {error}") from None

    def _close_step(self) -> None:
        step, self.current = self.current, None
        if step is not None:
            step.close(self._rank())
            self._has_recorded = True
            self._has_ended = step.recorder.is_over
            self._has_reported |= step.recorder.has_failed
            self._entry_count += step.recorder.files.entry_count

    def _report(self) -> str:
        path = shlex.quote(self.settings.dump_path)
        if self._benchmark is not None:
            return f"{self._benchmark.unstable_count} unstable results are listed in {self._benchmark.path}"
        if self.settings.task == "overflow_check":
            found = f"To find where it began:\n  npuscope overflow {path}"
            return f"an overflow is recorded. {found}" if self._entry_count else "no call overflowed."
        if self._entry_count == 0:
            return (
                f"no call was recorded in {path}. Check scope and list, and that start() precedes the calls."
            )
        return (
            f"recorded {self._entry_count:,} entries. Record the reference run too, and then:\n"
            f"  npuscope compare {path} GOLDEN_DUMP"
        )
