"""What a command returns."""

import os
import sys
import warnings
from typing import Any

from npuscope import _core
from npuscope.errors import LossWarning, UsageError
from npuscope.table import Record, Table

StrPath = str | os.PathLike[str]

MOST_THREADS = 1024


def wrap(value: Any) -> Any:
    if isinstance(value, dict):
        return Record({key: wrap(member) for key, member in value.items()})
    if isinstance(value, list):
        return [wrap(item) for item in value]
    return Table(value) if isinstance(value, _core.Table) else value


class Result:
    """A command's answer. The keys of its `--json` object are attributes, and it prints as the command does.

    `facts` holds those keys, `losses` what could not be read, and `is_finding` is true where the command
    would exit with status 1.
    """

    def __init__(self, answer: _core.Answer) -> None:
        self._answer = answer
        self.facts: Record = wrap(answer.facts())
        self.losses = Table(answer.losses())
        self.is_finding = answer.is_finding

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.facts.__getattr__(name)

    def __getitem__(self, key: str) -> Any:
        return self.losses if key == "losses" else self.facts[key]

    def __contains__(self, key: str) -> bool:
        return key == "losses" or key in self.facts

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.facts]

    def __repr__(self) -> str:
        return (self._answer.page_text() + self._answer.losses_text()).rstrip()

    def _repr_html_(self) -> str:
        from npuscope.notebook import answer_html

        return answer_html(self._answer)


def result_of(answer: _core.Answer) -> Result:
    """Also warns of any losses, at the line of the user's code that asked."""
    if losses := answer.losses_text():
        level = 1
        while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
            level += 1
        warnings.warn(losses.strip(), LossWarning, stacklevel=level)
    return Result(answer)


def run(command: str, arguments: dict[str, Any]) -> Result:
    """Runs a command of the program. An argument of None keeps the command's default."""
    options = {keyword.removesuffix("_"): value for keyword, value in arguments.items()}
    threads = options.pop("threads", None)
    if threads is not None and not (isinstance(threads, int) and 1 <= threads <= MOST_THREADS):
        raise UsageError(f"threads cannot be {threads!r}. It must be an integer from 1 to {MOST_THREADS}")
    return result_of(_core.run(command, options, threads or 0))
