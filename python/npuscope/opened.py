"""A profile or a dump, with the commands that apply to it as methods."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from npuscope import _core, commands
from npuscope.result import Result, StrPath, result_of
from npuscope.table import Table


class Opened:
    """It stands for its path, so it is the first argument of a method, and any function takes it."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path).absolute()

    def __fspath__(self) -> str:
        return str(self.path)

    info = commands.info
    query = commands.query
    report = commands.report

    @cached_property
    def tables(self) -> list[str]:
        """The names that `table` and `query` know."""
        return list(self.query().tables["table"])

    def table(self, name: str, *, rank: int | Sequence[int] = (), step: int | Sequence[int] = ()) -> Table:
        """All rows of a table, of all ranks or the given ones. `step` chooses among a dump's steps."""
        ranks, steps = (it if isinstance(it, Sequence) else [it] for it in (rank, step))
        rows: Table = result_of(_core.whole_table(self.path, name, ranks, steps)).rows
        return rows

    @property
    def losses(self) -> Table:
        """What cannot be read."""
        return self._info.losses

    @cached_property
    def _info(self) -> Result:
        return self.info()

    def __repr__(self) -> str:
        return f"npuscope.{type(self).__name__}({str(self.path)!r})"

    def _repr_html_(self) -> str:
        return self._info._repr_html_()


class Profile(Opened):
    """A raw capture, an exported profile or a trace, of one rank or many."""

    advise = commands.advise
    cluster = commands.cluster
    diff = commands.diff
    export = commands.export
    layers = commands.layers
    plan = commands.plan
    timeline = commands.timeline


class Dump(Opened):
    """An msprobe dump or a MindSpore graph dump."""

    compare = commands.compare
    graph = commands.graph
    overflow = commands.overflow
    tensor = commands.tensor
    watch = commands.watch


def open(path: StrPath) -> Profile | Dump:
    """Tells a profile from a dump by its content. Nothing is read until a method asks."""
    found = _core.locate(path)
    # `info` knows a lone graph too, and otherwise says what is wrong with the path.
    kind = found[0][0] if found else commands.info(path).kind
    return Dump(path) if kind in ("msprobe_dump", "graph_dump", "graph") else Profile(path)
