"""A table of text cells, and finding its columns."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Self

import numpy as np

from longhop.data.graphs import Array
from longhop.errors import UserError, some, typed

TEXT = np.dtypes.StringDType()

_SHOWN = 20  # column names in a message


def fold(text: str) -> str:
    """What is the same under other letter case, spacing and Unicode forms."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def whole(text: str) -> str:
    """12.0 is 12, as pandas writes a column that has a gap. But 12,000 is not."""
    return re.sub(r"^([+-]?\d+)[.,]0{0,2}$", r"\1", text)


def name_key(name: object) -> str:
    """As `fold`, and `Node ID`, `node_id` and `NodeId` are one name."""
    return re.sub(r"(?<=\w)[ _-](?=[^\W\d])", "", fold(str(name)))


@dataclass(eq=False)
class Table:
    """Columns and rows are positions in `cells`; only messages use the file's own numbers."""

    title: str  # what messages call it
    names: list[str]
    cells: Array  # [R, C], as the file has them
    row_numbers: Array  # [R], as a spreadsheet shows them
    separator: str = ","  # a workbook has none
    decimal: str | None = None  # if the user has said which mark it is
    notes: list[str] = field(default_factory=list)
    faults: dict[int, str] = field(default_factory=dict)  # the first thing wrong with a row

    def __len__(self) -> int:
        return len(self.cells)

    @classmethod
    def of(cls, title: str, columns: dict[str, Array]) -> Self:
        cells = np.stack([np.asarray(column).astype(TEXT) for column in columns.values()], axis=1)
        return cls(title, list(columns), cells, np.arange(2, len(cells) + 2))

    def name(self, column: int) -> str:
        return " ".join(self.names[column].split())

    def text(self, column: int) -> Array:
        return np.strings.strip(self.cells[:, column])

    def take(self, rows: Array) -> Self:
        return replace(self, cells=self.cells[rows], row_numbers=self.row_numbers[rows], faults={})

    def find(self, name: object) -> int | None:
        """The closest spelling wins, so that `Ki` and `KI` can both be named."""
        for same, columns in self._spellings.items():
            found = columns.get(same(str(name)), [])
            if len(found) > 1:
                raise UserError(
                    f"the columns {found[0] + 1} and {found[1] + 1} of {self.title} are both "
                    f"called {name!r}. Rename one."
                )
            if found:
                return found[0]
        return None

    @cached_property
    def _spellings(self) -> dict[Callable[[str], str], dict[str, list[int]]]:
        found: dict[Callable[[str], str], dict[str, list[int]]] = {}
        for same in str.strip, fold, name_key:
            found[same] = {}
            for column, name in enumerate(self.names):
                found[same].setdefault(same(name), []).append(column)
        return found

    def first_of(self, names: Iterable[str]) -> int | None:
        return next((found for found in map(self.find, names) if found is not None), None)

    def column(self, name: object, key: str, *, listed: bool = False) -> int:
        """The column that the setting `key` names."""
        if (found := self.find(name)) is None:
            raise missing_column([self], name, key, listed=listed)
        return found

    def describe(self, columns: Sequence[int] | None = None) -> str:
        columns = range(len(self.names)) if columns is None else columns
        return some([repr(self.name(column)) for column in columns], _SHOWN)

    def blame(self, rows: Array, column: int, reason: str) -> None:
        """Note a fault in the cells that the mask `rows` picks."""
        for row in np.flatnonzero(rows).tolist():
            self.faults.setdefault(row, f"{self.cell(row, column)} {reason}")

    def cell(self, row: int, column: int) -> str:
        text = self.cells[row, column].strip()
        shown = repr(text if len(text) <= 60 else f"{text[:57]}...")
        return f"{shown if text else 'the empty cell'} in the column {self.name(column)!r}"

    def where(self, row: int) -> str:
        return f"row {self.row_numbers[row]} of {self.title}"

    def raise_faults(self) -> None:
        if self.faults:
            row, others = min(self.faults), len(self.faults) - 1
            more = f" {others:,} more rows cannot be read." if others else ""
            raise UserError(f"in {self.where(row)}, {self.faults[row]}.{more}")


def missing_column(tables: Sequence[Table], name: object, key: str, *, listed: bool) -> UserError:
    names = {fold(own): own.strip() for table in tables for own in table.names}
    close = [names[match] for match in get_close_matches(fold(str(name)), names, n=1)]
    hint = f" Did you mean {typed(key, close if listed else close[0])}?" if close and key else ""
    has = "; ".join(f"{table.title} has {table.describe()}" for table in tables)
    return UserError(f"there is no column {name!r}: {has}.{hint}")
