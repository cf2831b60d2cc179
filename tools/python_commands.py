"""Writes python/npuscope/commands.py from the program's own list of commands and options.

`./run format` runs this, and a test fails while the file is behind the program.
"""

import keyword
import subprocess
import sys
import textwrap
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

Option = dict[str, Any]

TARGET = Path(__file__).resolve().parents[1] / "python/npuscope/commands.py"
WIDTH = 106
ANNOTATIONS = {
    "path": "StrPath",
    "int list": "int | Sequence[int]",
    "str list": "str | Sequence[str]",
    "path list": "StrPath | Sequence[StrPath]",
}
THREADS: Option = {
    "keyword": "threads",
    "type": "int",
    "default": None,
    "is_positional": False,
    "is_required": False,
    "help": "Threads to use; by default one for each core",
    "choices": [],
}
HEADER = '''"""A function for each command. tools/python_commands.py writes this file."""

from collections.abc import Sequence

from npuscope.result import Result, StrPath, run
'''


def name_of(option: Option) -> str:
    return str(option["keyword"]) + ("_" if keyword.iskeyword(option["keyword"]) else "")


def parameter(option: Option) -> str:
    declared = f"{name_of(option)}: {ANNOTATIONS.get(option['type'], option['type'])}"
    if option["is_required"]:
        return declared
    if option["default"] in (None, "") or option["type"] in ANNOTATIONS:
        return f"{declared} | None = None"
    return f"{declared} = {option['default']!r}"


def explanation(option: Option) -> str:
    choices = f" ({', '.join(option['choices'])})" if option["choices"] else ""
    line = f"{name_of(option)}: {option['help']}{choices}.".replace("\\", "\\\\")
    return textwrap.fill(line, WIDTH, initial_indent=" " * 8, subsequent_indent=" " * 12)


def function(name: str, summary: str, options: list[Option]) -> str:
    leading = [option for option in options if option["is_required"] or option["is_positional"]]
    leading.sort(key=lambda option: not option["is_required"])
    named = [option for option in options if option not in leading] + [THREADS]
    parameters = ", ".join([*map(parameter, leading), "*", *map(parameter, named)])
    explanations = "\n".join(map(explanation, leading + named))
    return f'''
def {name.replace("-", "_")}({parameters}) -> Result:
    """{summary}.

    Args:
{explanations}
    """
    return run("{name}", locals())
'''


def load_core(build: Path) -> ModuleType:
    """Without the package around it, which may not load until its commands are up to date."""
    spec = spec_from_file_location("_core", next(build.glob("python/npuscope/_core.*.so")))
    assert spec is not None and spec.loader is not None
    core = module_from_spec(spec)
    spec.loader.exec_module(core)
    return core


def source(core: ModuleType) -> str:
    commands = core.describe_commands()
    names = [name.replace("-", "_") for name, _, _ in commands]
    return f"{HEADER}\n__all__ = {names!r}\n" + "".join(function(*command) for command in commands)


if __name__ == "__main__":
    TARGET.write_text(source(load_core(Path(sys.argv[1]))))
    subprocess.run([sys.executable, "-m", "ruff", "format", "--quiet", TARGET], check=True)
