"""The rows of an Excel or OpenDocument sheet, as text."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from longhop.data.table_limits import TOP_ROWS, refuse_size
from longhop.data.tables.table import name_key
from longhop.errors import UserError, choices


def is_workbook(path: Path) -> bool:
    return re.search(r"\.(xls[xmb]?|ods)(\.(gz|bz2|xz|zip|zst))?$", path.name.lower()) is not None


def sheet_rows(
    path: Path, raw: bytes, name: str | int | None, expected: set[str], notes: list[str]
) -> Iterator[list[str]]:
    """Without a `name`, the only one that has cells, or that has an `expected` column."""
    from python_calamine import CalamineError, CalamineWorkbook

    content = io.BytesIO(raw)
    try:
        if zipfile.is_zipfile(content):
            refuse_size(sum(m.file_size for m in zipfile.ZipFile(content).infolist()), path)
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        names = book.sheet_names
        if name is not None and not (names := [n for n in names if name_key(n) == name_key(name)]):
            raise UserError(f"{path.name} has no sheet {name!r}. {choices(name, book.sheet_names)}")
        merged = ".ods" not in path.name.lower()  # whose merged cells the library cannot list
        every = (book.get_sheet_by_name(name, load_merged_cells=merged) for name in names)
        sheets = [sheet for sheet in every if sheet.height]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"{path.name} is damaged, locked or not a workbook ({error}).") from error
    tops = ([c for row in s.to_python(nrows=TOP_ROWS) for c in row] for s in sheets)
    fitting = [s for s, top in zip(sheets, tops, strict=True) if expected & set(map(name_key, top))]
    if len(sheets) > 1 and len(fitting) == 1:
        sheets = fitting
        notes.append(f"Of {path.name}, the sheet {sheets[0].name!r} is read.")
    if len(sheets) > 1:
        raise UserError(
            f"{path.name} has the sheets {', '.join(repr(sheet.name) for sheet in sheets)}. "
            "Choose one with dataset.sheet, or when predicting with --sheet."
        )
    rows = _rows(sheets[0], merged) if sheets else []
    return ([_cell_text(cell) for cell in row] for row in rows)


def _rows(sheet: Any, merged: bool) -> list[list[object]]:
    """A cell that is merged down a column holds for each of its rows."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merged else ():
        for row in rows[top + 1 : bottom + 1] if left == right < len(rows[0]) else ():
            row[left] = rows[top][left]
    return rows


def _cell_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
