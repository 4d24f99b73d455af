"""longhop report"""

import argparse
from pathlib import Path

from longhop.cli.presets import full_length, similar_presets
from longhop.console import console
from longhop.errors import UserError
from longhop.files import write_bytes, write_text
from longhop.reporting import formats
from longhop.reporting.comparison import compare
from longhop.reporting.curves import curves_of
from longhop.reporting.grid import grid_of, plain
from longhop.reporting.provenance import one_table
from longhop.reporting.published import add_published
from longhop.reporting.runs import is_run, read_runs, walk
from longhop.reporting.sweeps import describe_jobs, find_jobs
from longhop.reporting.web_page import as_html


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="longhop report",
        description="Compare the runs in these folders, averaged over seeds and folds. Writes "
        "report.html, .csv, .md and .tex.",
    )
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FOLDER", help="by default the first DIR"
    )
    parser.add_argument("--figure", action="store_true", help="also draw the layers in report.png")
    parser.add_argument(
        "--one-table",
        action="store_true",
        help="make report.md and .tex one table, with each row's schedule, hardware and command",
    )
    parser.add_argument(
        "--official",
        action="append",
        default=[],
        metavar="DATASET",
        help="its files were the official ones, though longhop cannot check that",
    )
    chosen = parser.parse_intermixed_args(arguments)
    for folder in chosen.folders:
        if not folder.is_dir():
            raise UserError(f"There is no folder {folder}.")
    found = list(walk(chosen.folders))
    folders, jobs = [path for path, names in found if is_run(path, names)], find_jobs(found)
    if not folders and not jobs:
        raise UserError(f"There are no runs in {', '.join(map(str, chosen.folders))}.")
    runs, damaged = read_runs(folders)
    comparisons, problems = compare(runs)
    problems += describe_jobs(jobs)
    for comparison in comparisons:
        add_published(comparison, similar_presets, chosen.official)
    curves = [[curves_of(group, damaged) for group in each.groups] for each in comparisons]
    grids, problems = list(map(grid_of, comparisons)), list(map(plain, damaged + problems))
    formats.show(grids, problems)
    output, title = (
        chosen.output or chosen.folders[0],
        ", ".join(p.resolve().name for p in chosen.folders),
    )
    try:
        output.mkdir(parents=True, exist_ok=True)
        write_text(output / "report.html", as_html(title, comparisons, grids, curves, problems))
    except OSError as error:
        raise UserError(f"Cannot write to {output} ({error.strerror}). Give --output.") from error
    write_bytes(output / "report.csv", formats.as_csv(comparisons))
    if chosen.one_table:
        grids = [
            grid for grid in [one_table(comparisons, full_length, chosen.official)] if grid.rows
        ]
    write_text(output / "report.md", formats.as_markdown(grids, problems))
    write_text(output / "report.tex", formats.as_latex(grids, problems))
    if chosen.figure and comparisons:
        from longhop.reporting.layers_figure import draw_layers  # imports matplotlib

        draw_layers(comparisons, curves, output / "report.png")
    console.print(plain(f"Report: {output / 'report.html'}"))
