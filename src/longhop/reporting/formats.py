"""A report in the terminal, and as CSV, Markdown and LaTeX. Users' text stays text in each."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from rich import box
from rich.table import Table
from rich.text import Text

from longhop.console import console
from longhop.data.tables import csv_bytes
from longhop.reporting.comparison import Comparison
from longhop.reporting.grid import Grid

_SHOWN = 30  # rows of a table, and problems, in the terminal
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[*"},  # which a line's end would take for its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}


def show(grids: Sequence[Grid], problems: Sequence[str]) -> None:
    for grid in grids:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for heading, is_number in zip(grid.headings, grid.is_number, strict=True):
            justify = {"justify": "right", "no_wrap": True} if is_number else {"overflow": "fold"}
            table.add_column(Text(heading), **justify)
        for row in grid.rows[:_SHOWN]:
            table.add_row(*(Text(cell.text) for cell in row))
        console.print(f"\n{grid.title}", style="bold")
        # A pipe has no width, and a narrow terminal must not cut digits off.
        console.width = max(console.width, 110) if console.is_terminal else 200
        console.print(table, soft_wrap=False)
        for line in *_more(grid.rows), *grid.notes:
            console.print(line)
    for line in "", *(grid.legend for grid in grids[:1]), *problems[:_SHOWN], *_more(problems):
        console.print(line)


def _more(items: Sequence[object]) -> list[str]:
    return [f"{len(items) - _SHOWN:,} more are in the files."] if len(items) > _SHOWN else []


def as_csv(comparisons: Sequence[Comparison]) -> bytes:
    """A row for each config, with numbers in full."""
    keys = sorted({key for comparison in comparisons for key in comparison.keys})
    rows = [
        {
            "dataset": comparison.title,
            "data": comparison.result["data"]["fingerprint"][:16],
            "metric": comparison.result["metric"],
            "model": group.model,
            **{key: group.first.settings.get(key) for key in keys},
            "chosen": group.is_chosen,
            "n": len(group.finished),
            **{f"{k}_{f.__name__}": f(k) for k in ("val", "test") for f in (group.mean, group.std)},
            "published": group.published and group.published[0],
            "parameters": group.mean("num_parameters"),
            "train_seconds": group.mean("train_seconds"),
            "notes": "; ".join(group.notes),
            "folder": group.first.folder.path.parent,
        }
        for comparison in comparisons
        for group in comparison.groups
    ] or [{"dataset": None}]
    columns = {k: ["" if row[k] is None else str(row[k]) for row in rows] for k in rows[0]}
    return csv_bytes([(name, np.array(cells)) for name, cells in columns.items()])


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#!:@])", r"\\\1", text)


def as_markdown(grids: Sequence[Grid], problems: Sequence[str]) -> str:
    def lines() -> Iterator[str]:
        for grid in grids:
            yield f"## {_markdown(grid.title)}\n"
            yield f"| {' | '.join(map(_markdown, grid.headings))} |"
            yield "|" + "".join("--:|" if right else "---|" for right in grid.is_number)
            yield from (f"| {' | '.join(_markdown(c.text) for c in row)} |" for row in grid.rows)
            yield from (f"\n{_markdown(note)}" for note in grid.notes)
            yield ""
        yield from (f"{_markdown(grid.legend)}\n" for grid in grids[:1])
        yield from (f"- {_markdown(problem)}" for problem in problems)

    return "\n".join(lines()) + "\n"


def _latex(cell: str, is_number: bool = False) -> str:
    text = "".join(_LATEX.get(character, character) for character in cell)
    return re.sub("^-", "$-$", text) if is_number else text.replace("--", "-{}-")


def as_latex(grids: Sequence[Grid], problems: Sequence[str]) -> str:
    def lines() -> Iterator[str]:
        yield r"% Needs \usepackage{booktabs}."
        yield from (f"% {problem}" for problem in problems)
        for grid in grids:
            caption = " ".join([f"{grid.title}.", grid.legend, *grid.notes])
            yield f"\\begin{{table}}\n\\centering\n\\caption{{{_latex(caption)}}}"
            yield f"\\begin{{tabular}}{{{''.join('lr'[right] for right in grid.is_number)}}}"
            yield f"\\toprule\n{' & '.join(map(_latex, grid.headings))} \\\\\n\\midrule"
            for row in grid.rows:
                yield " & ".join(map(_latex, (c.text for c in row), grid.is_number)) + r" \\"
            yield "\\bottomrule\n\\end{tabular}\n\\end{table}\n"

    return "\n".join(lines())
