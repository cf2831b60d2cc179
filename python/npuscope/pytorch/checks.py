"""Checks of single values in config.json. Each returns the value as the collector uses it."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Check = Callable[[Any], Any]

LARGEST_STEP_OR_RANK = 1_000_000


class Expected(Exception):
    """Says what a value should have been."""


def is_integer(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def one_of(*choices: str) -> Check:
    def check(value: Any) -> str:
        for choice in choices:
            if isinstance(value, str) and value.strip().lower() == choice.lower():
                return choice
        raise Expected(f"one of {', '.join(choices)}")

    return check


def some_of(*choices: str) -> Check:
    def check(value: Any) -> tuple[str, ...]:
        try:
            return tuple(map(one_of(*choices), texts(value)))
        except Expected:
            raise Expected(f"a list of any of {', '.join(choices)}") from None

    return check


def integer(lowest: int, highest: int | None = None) -> Check:
    def check(value: Any) -> Any:
        if not is_integer(value) or value < lowest or (highest is not None and value > highest):
            raise Expected(f"an integer from {lowest}" + ("" if highest is None else f" to {highest}"))
        return value

    return check


def limit(value: Any) -> Any:
    if not is_integer(value) or (value < 1 and value != -1):
        raise Expected("an integer from 1, or -1 for no limit")
    return value


def flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise Expected("true or false")
    return value


def text(value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise Expected("a string")
    return str(value)


def texts(value: Any) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise Expected("a list of strings")
    return tuple(item.strip() for item in items)


def numbers(value: Any) -> frozenset[int]:
    expected = Expected(f'a list of numbers from 0 to {LARGEST_STEP_OR_RANK} or ranges, such as [0, "3-5"]')
    if not isinstance(value, list | tuple | range):
        raise expected
    chosen: set[int] = set()
    for item in value:
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", str(item))
        if match is None or not int(match[1]) <= int(match[2] or match[1]) <= LARGEST_STEP_OR_RANK:
            raise expected
        chosen.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return frozenset(chosen)


@dataclass(frozen=True)
class Cut:
    """Part of an axis, taken from every tensor in which that axis is `size` long."""

    dim: int = 0
    begin: int = 0
    end: int | None = None
    size: int | None = None


def cuts(value: Any) -> tuple[Cut, ...]:
    def is_cut(item: Any) -> bool:
        keys = Cut.__dataclass_fields__
        return isinstance(item, dict) and all(key in keys and is_integer(item[key]) for key in item)

    if not isinstance(value, list) or not all(map(is_cut, value)):
        raise Expected("a list of objects with the integer keys dim, begin, end and size")
    return tuple(Cut(**item) for item in value)
