"""Tables, whose columns are NumPy arrays."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np

from npuscope import _core

if TYPE_CHECKING:
    import pandas
    from numpy.typing import NDArray

ROWS_SHOWN = 20
BATCH_ROWS = 4096


class Record(dict[str, Any]):
    """A dict whose keys are also attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"no {name!r} among {', '.join(self)}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


class Column(NamedTuple):
    name: str
    meaning: str
    unit: str


class Table:
    """`table["name"]` is a column, `table[3]` a row, and a loop goes over the rows.

    A column is computed on first use, straight into its array, which is then shared and read-only.
    Times are microseconds. A missing number is NaN in a column, and anything missing is None in a row.
    """

    def __init__(self, native: _core.Table) -> None:
        self._native = native
        self._arrays: dict[int, NDArray[Any]] = {}
        self.name = native.name
        self.meaning = native.meaning
        self.schema = [Column(*description) for description in native.columns()]
        self.columns = [column.name for column in self.schema]

    def __len__(self) -> int:
        return self._native.row_count

    @overload
    def __getitem__(self, key: str) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, key: int) -> Record: ...
    @overload
    def __getitem__(self, key: slice) -> list[Record]: ...
    def __getitem__(self, key: str | int | slice) -> NDArray[Any] | Record | list[Record]:
        if isinstance(key, str):
            return self._array(self._index(key))
        chosen = range(len(self))[key]
        if isinstance(chosen, int):
            return self._rows(chosen, chosen + 1)[0]
        return self._rows(chosen.start, chosen.stop) if chosen.step == 1 else [self[row] for row in chosen]

    def __iter__(self) -> Iterator[Record]:
        for begin in range(0, len(self), BATCH_ROWS):
            yield from self._rows(begin, begin + BATCH_ROWS)

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def nanoseconds(self, name: str) -> NDArray[np.int64]:
        """A column of times, exactly; float64 holds a date only to a quarter of a microsecond.

        A missing time is the smallest int64, which `.view("datetime64[ns]")` reads as NaT.
        """
        return self._native.nanoseconds(self._index(name))

    def to_pandas(self) -> pandas.DataFrame:
        """A data frame that owns its columns: they are computed into it, and may be changed."""
        import pandas

        arrays = {index: self._compute(index) for index in range(len(self.columns))}
        frame = pandas.DataFrame(arrays, copy=False)
        # Set apart, since a query may give two columns one name.
        frame.columns = pandas.Index(self.columns)
        return frame

    def __repr__(self) -> str:
        return f"{self._caption()}\n{self._native.head_text(ROWS_SHOWN).rstrip()}"

    def _repr_html_(self) -> str:
        from npuscope.notebook import table_html

        return table_html(self, ROWS_SHOWN, self._caption())

    def _caption(self) -> str:
        shown = f", the first {ROWS_SHOWN} shown" if len(self) > ROWS_SHOWN else ""
        return f"{self.name}: {len(self):,} {'row' if len(self) == 1 else 'rows'}{shown}"

    def _index(self, name: str) -> int:
        if name not in self.columns:
            raise KeyError(f"{self.name} has no column {name!r}. It has: {', '.join(self.columns)}")
        return self.columns.index(name)

    def _array(self, index: int) -> NDArray[Any]:
        if index not in self._arrays:
            array = self._arrays[index] = self._compute(index)
            array.flags.writeable = False
        return self._arrays[index]

    def _compute(self, index: int) -> NDArray[Any]:
        numbers = self._native.numbers(index)
        if numbers is not None:
            return numbers
        return np.fromiter(self._native.cells(index, 0, len(self)), object, len(self))

    def _rows(self, begin: int, end: int) -> list[Record]:
        columns = [self._native.cells(index, begin, end) for index in range(len(self.columns))]
        return [Record(zip(self.columns, cells, strict=True)) for cells in zip(*columns, strict=True)]
