"""From a CSV, TSV or Excel file to a `Table`."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice, tee
from pathlib import Path
from typing import Literal

import numpy as np

from longhop.data.table_limits import MAX_BYTES, MAX_CELLS, TOP_ROWS, refuse_size
from longhop.data.tables.table import TEXT, Table, name_key
from longhop.data.tables.workbooks import is_workbook, sheet_rows
from longhop.errors import UserError

_SEPARATORS = "\t;|,"  # a tie goes to the first, because commas are also decimal marks
_CHUNK = 2_000  # rows

Chunks = Iterator[list[list[str]]]


@dataclass(frozen=True)
class Dialect:
    """What a file cannot tell of itself."""

    encoding: str | None = None
    decimal: Literal["point", "comma"] | None = None
    sheet: str | int | None = None  # a workbook's, by name


def read_table(path: Path, dialect: Dialect, expected: Collection[object] = ()) -> Table:
    """Empty rows are left out. The header is the row that has most of the `expected` names."""
    notes: list[str] = []
    keys = {name_key(name) for name in expected}
    chunks: Chunks
    if is_workbook(path):
        rows = sheet_rows(path, _content(path), dialect.sheet, keys, notes)
        separator, chunks = "", iter(lambda: list(islice(rows, _CHUNK)), [])
    else:
        separator, chunks = _delimited(path, dialect.encoding, notes)
    top = next(chunks, [])
    if not any(map(_filled, top)):
        raise UserError(f"{path.name} is empty.")
    header = _header(top[:TOP_ROWS], keys)
    if any(map(_filled, top[:header])):
        notes.append(f"The header of {path.name} is row {header + 1}.")
    table = _table(path.name, top[header], chain([top[header + 1 :]], chunks), header + 2)
    if len(table) == 0:
        raise UserError(f"{path.name} has no rows below its header.")
    table.separator, table.decimal, table.notes = separator, dialect.decimal, notes
    return table


def _content(path: Path) -> bytes:
    from pandas.io.common import get_handle

    try:
        with get_handle(path, "rb", compression="infer", is_text=False) as file:
            content = file.handle.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise UserError(f"there is no file {path}.") from None
    except Exception as error:  # damaged archives raise nearly any type
        raise UserError(f"{path.name} cannot be opened ({error}).") from error
    refuse_size(len(content), path)
    return content


def _delimited(path: Path, encoding: str | None, notes: list[str]) -> tuple[str, Chunks]:
    from bs4 import UnicodeDammit

    try:
        named = [codecs.lookup(encoding).name] if encoding else []
    except LookupError:
        raise UserError(f"there is no encoding {encoding!r}. Examples: cp1251, gbk.") from None
    decoded = UnicodeDammit(_content(path) or b"\n", named, user_encodings=["utf-8", "cp1252"])
    text, used = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if decoded.contains_replacement_characters or (named and used != named[0]):
        raise UserError(f"{path.name} is not text in {encoding or 'a usual encoding'}.")
    if not named and not used.startswith("utf"):
        notes.append(
            f"{path.name} is read as {used}. If its text looks wrong, set dataset.encoding, "
            "or when predicting --encoding."
        )
    if text[:1000].count("\0") > 10:
        raise UserError(f"{path.name} is not text. Save it as CSV, or give it its true extension.")
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8-sig", newline="")
    top = list(islice(lines, TOP_ROWS))
    separator = _separator(top)
    return separator, _records(chain(top, lines), separator, path)


def _separator(lines: list[str]) -> str:
    """The one that gives the most lines the same number of cells."""

    def agreement(separator: str) -> int:
        filled = (line[:100_000] for line in lines if line.strip())
        reader = csv.reader(filled, delimiter=separator, skipinitialspace=True)
        try:
            widths = Counter(map(len, reader))
        except csv.Error:
            return 0
        several = sum(count for width, count in widths.items() if width > 1)
        return max(c for w, c in widths.items() if w > 1) if several > widths[1] else 0

    best = max(_SEPARATORS, key=agreement)
    return best if agreement(best) else ","


def _records(lines: Iterator[str], separator: str, path: Path) -> Chunks:
    lines, again = tee(lines)
    reader, count = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    while True:
        before = reader.line_num
        checked: list[list[str]] = []
        try:
            checked.extend(islice(reader, _CHUNK))
            chunk, raw = checked, list(islice(again, reader.line_num - before))
            if len(raw) > len(chunk):  # a line break in a cell, or a quote that swallowed rows
                checked = []
                options = {"delimiter": separator, "skipinitialspace": True, "strict": True}
                checked.extend(csv.reader(raw, **options))  # type: ignore[arg-type]
        except csv.Error as error:
            raise UserError(
                f"row {count + len(checked) + 1} of {path.name} has a quotation mark that is not "
                f"closed, or a cell that is too long ({error})."
            ) from error
        if not chunk:
            return
        count += len(chunk)
        yield chunk


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _header(rows: list[list[str]], expected: set[str]) -> int:
    """A title has fewer cells than the header, which may itself lack the name of an index."""
    filled = [_filled(row) for row in rows]
    usual = int(np.median([count for count in filled if count]))
    named = [len(expected.intersection(map(name_key, row))) if expected else 0 for row in rows]
    full = [i for i, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2))]
    # The search ends among the first full rows, so that no cell of the data can pass for a name.
    candidates = [i for i in full[:10] if named[i]] or full[:1]
    return max(candidates, key=lambda i: (named[i], -i))


def _table(title: str, names: list[str], chunks: Chunks, first_number: int) -> Table:
    """A row with more cells than the header is a fault: its cells may have slipped."""
    named = max(i + 1 for i, name in enumerate(names) if name.strip())
    width, parts, numbers, surplus = len(names), [], [], {}
    for chunk in chunks:
        if (first_number + len(chunk)) * width > MAX_CELLS:
            raise UserError(f"{title} has more than the limit of {MAX_CELLS:,} cells.")
        blank = []
        for i, row in enumerate(chunk):
            if len(row) != width:
                if len(row) > width and (extra := [cell for cell in row[named:] if cell.strip()]):
                    surplus[first_number + i] = extra
                elif not row:
                    blank.append(i)
                chunk[i] = row[:width] + [""] * (width - len(row))
        cells = np.array(chunk, TEXT).reshape(len(chunk), width)
        own = np.arange(first_number, first_number + len(chunk))
        kept = np.strings.strip(cells[:, 0]) != ""
        kept[~kept] = (np.strings.strip(cells[~kept]) != "").any(axis=1)
        if width == 1:  # whose empty cell is a missing value, unlike a blank line
            kept = ~np.isin(np.arange(len(cells)), blank)
        parts.append(cells if kept.all() else cells[kept])
        numbers.append(own[kept])
        first_number += len(chunk)
    cells = np.concatenate(parts)
    while len(names) > named and not (np.strings.strip(cells[:, -1]) != "").any():
        names, cells = names[:-1], cells[:, :-1]
    table = Table(title, names, cells, np.concatenate(numbers))
    for position in np.flatnonzero(np.isin(table.row_numbers, list(surplus))).tolist():
        extra = surplus[int(table.row_numbers[position])]
        table.faults[position] = (
            f"there are more cells than the header has names, ending in {', '.join(extra)!r}; "
            "name every column, and put quotation marks around a cell that has the separator"
        )
    return table
