"""Reads config.json, as msprobe 1.0.1 and today's msprobe spell it."""

import json
import os
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from npuscope.errors import UsageError
from npuscope.pytorch import checks
from npuscope.pytorch.checks import Check, Cut, one_of

LARGEST_SEED = 2**32 - 1
TASKS = ("statistics", "md5", "tensor", "overflow_check", "free_benchmark", "structure")
# msprobe's other tasks, and why each is refused.
REFUSED_TASKS = {
    "nan_check": "reads the NPU's overflow register; use overflow_check",
    "exception_dump": "needs MindSpore and an NPU",
    "acc_check": "is not offered; use free_benchmark",
    "diff_check": "is not offered; use tensor with bench_path",
}
OTHER_SPELLINGS = {"overflow_num": "overflow_nums", "api_list": "list", "dump_mode": "data_mode"}


def key(default: Any, check: Check) -> Any:
    return field(default=default, metadata={"check": check})


@dataclass(frozen=True)
class TaskSettings:
    """The keys of the object that is named after the task."""

    scope: tuple[str, ...] = key((), checks.texts)
    list: tuple[str, ...] = key((), checks.texts)
    data_mode: tuple[str, ...] = key((), checks.some_of("all", "input", "output", "forward", "backward"))
    summary_mode: str = key("statistics", one_of("statistics", "md5", "xor", "all", "summary"))
    tensor_list: tuple[str, ...] = key((), checks.texts)
    slice: tuple[Cut, ...] = key((), checks.cuts)
    request_id: str = key("", checks.text)
    bench_path: str = key("", checks.text)
    diff_nums: int = key(1, checks.limit)
    file_format: str = key("npy", one_of("npy", "bin"))
    backward_input: tuple[str, ...] = key((), checks.texts)
    overflow_nums: int = key(1, checks.limit)
    check_mode: str = key("all", one_of("all", "aicore", "atomic"))
    pert_mode: str = key(
        "improve_precision",
        one_of("improve_precision", "add_noise", "bit_noise", "change_value", "no_change", "to_cpu"),
    )
    fuzz_device: str = key("npu", one_of("npu", "cpu"))
    fuzz_stage: str = key("forward", one_of("forward", "backward"))
    fuzz_level: str = key("L1", one_of("L1"))
    handler_type: str = key("check", one_of("check", "fix"))
    if_preheat: bool | None = key(None, checks.flag)
    preheat_step: int = key(15, checks.integer(1))
    max_sample: int = key(20, checks.integer(1))

    def wants(self, mode: str, opposite: str) -> bool:
        """Whether `data_mode` includes one of a pair. Naming neither means both."""
        return mode in self.data_mode or "all" in self.data_mode or opposite not in self.data_mode


@dataclass(frozen=True)
class Settings:
    """The top-level keys, and the chosen task's."""

    task: str = key("statistics", one_of(*TASKS, *REFUSED_TASKS))
    dump_path: str = key("", checks.text)
    rank: frozenset[int] = key(frozenset(), checks.numbers)
    step: frozenset[int] = key(frozenset(), checks.numbers)
    level: str = key("L1", one_of("L0", "L1", "mix", "debug", "L2"))
    seed: int | None = key(None, checks.integer(0, LARGEST_SEED))
    is_deterministic: bool = key(False, checks.flag)
    enable_dataloader: bool = key(False, checks.flag)
    acl_config: str = key("", checks.text)
    extra_info: bool = key(True, checks.flag)
    async_dump: bool = key(False, checks.flag)
    precision: str = key("low", one_of("low", "high"))
    risk_level: str = key("ALL", one_of("ALL", "FOCUS", "CORE"))
    dump_enable: bool | None = key(None, checks.flag)
    custom_op_namespaces: tuple[str, ...] = key((), checks.texts)
    options: TaskSettings = TaskSettings()


def checked(kind: type, given: Any, place: str, sections: tuple[str, ...] = ()) -> dict[str, Any]:
    """The members of `given` that are keys of the dataclass `kind`. Null keeps a default."""
    if not isinstance(given, dict):
        raise UsageError(f"{place} must be a JSON object, not {given!r}")
    check_of = {member.name: member.metadata["check"] for member in fields(kind) if member.metadata}
    values = {}
    for spelling, value in given.items():
        name = OTHER_SPELLINGS.get(spelling, spelling)
        if name in sections:
            continue
        if name not in check_of:
            choices = ", ".join([*check_of, *sections])
            raise UsageError(f"{place}: there is no key {spelling!r}. The keys here are: {choices}")
        try:
            if value is not None:
                values[name] = check_of[name](value)
        except checks.Expected as expected:
            raise UsageError(f"{place}: {spelling} cannot be {value!r}. It must be {expected}") from None
    return values


def read_config(path: str | os.PathLike[str]) -> Any:
    try:
        return json.loads(Path(path).read_bytes())
    except OSError as error:
        raise UsageError(f"{path}: cannot read it: {error.strerror}") from None
    except ValueError as error:
        raise UsageError(f"{path}: is not valid JSON: {error}") from None


def refuse_impossible(settings: Settings) -> None:
    options = settings.options
    if settings.task in REFUSED_TASKS:
        reason = REFUSED_TASKS[settings.task]
        raise UsageError(f"the task {settings.task} {reason}. The tasks are: {', '.join(TASKS)}")
    if settings.level == "L2":
        raise UsageError(
            "level L2 dumps kernels through the NPU's driver, with acl_config and backward_input. "
            "That needs the hardware and is not offered: choose the level L0, L1 or mix"
        )
    if not settings.dump_path:
        raise UsageError("dump_path is missing: give it in config.json or to PrecisionDebugger")
    if settings.task == "free_benchmark":
        if settings.level != "L1":
            raise UsageError(f"free_benchmark runs operators again, so its level is L1, not {settings.level}")
        if options.handler_type == "fix" and (options.if_preheat or options.fuzz_stage == "backward"):
            raise UsageError("handler_type fix needs fuzz_stage forward, and if_preheat false")
    for name in options.scope:
        if not {"forward", "backward", "parameters_grad"} & set(name.split(".")[-2:]):
            raise UsageError(
                f"scope takes whole entry names such as Functional.linear.0.forward, not {name!r}. "
                "Parts of names go in list"
            )
        if settings.level == ("L1" if name.startswith("Module.") else "L0"):
            raise UsageError(f"scope names {name}, which level {settings.level} does not record; choose mix")


def load_settings(config_path: str | os.PathLike[str] | None, overrides: dict[str, Any]) -> Settings:
    config = {} if config_path is None else read_config(config_path)
    values = checked(Settings, config, str(config_path), (*TASKS, *REFUSED_TASKS))
    settings = Settings(**{**values, **checked(Settings, overrides, "PrecisionDebugger")})
    sections = {
        task: checked(TaskSettings, config[task], f"{config_path}, in {task}")
        for task in TASKS
        if config.get(task) is not None
    }
    options = sections.get(settings.task, {})
    if settings.task == "md5":
        options = {**sections.get("statistics", {}), **options, "summary_mode": "md5"}
        settings = replace(settings, task="statistics")
    if settings.task == "structure" and settings.level == "L1":
        settings = replace(settings, level="mix")
    if settings.task == "tensor" and options.get("bench_path"):
        options["summary_mode"] = "md5"
    settings = replace(settings, options=TaskSettings(**options))
    refuse_impossible(settings)
    return replace(settings, dump_path=str(Path(settings.dump_path).expanduser().absolute()))
