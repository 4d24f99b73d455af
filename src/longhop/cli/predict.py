"""longhop predict"""

import argparse
import sys
from pathlib import Path

from longhop.allocator import use_huge_pages
from longhop.cli.options import bounded
from longhop.errors import UserError
from longhop.files import without_extensions
from longhop.run_folder import find_checkpoints

_TABLES = "node", "edge", "graph", "link"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="longhop predict",
        usage="%(prog)s RUN_DIR [RUN_DIR ...] INPUT [--output FILE] [options]",
        description="Predict with a run's best checkpoint. Several runs, or a folder of them, give "
        "their mean and spread. INPUT is a table of molecules, a .pt file of PyG's Data, or a "
        "folder with tables called nodes, edges, graphs and links.",
    )
    parser.add_argument("paths", nargs="+", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("-o", "--output", type=Path, help="by default INPUT_predictions.csv here")
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    parser.add_argument("--batch-size", type=bounded(int, 1), metavar="GRAPHS")
    tables = parser.add_argument_group("tables")
    tables.add_argument("--smiles", metavar="COLUMN", help="if it is not obvious")
    for level in _TABLES:
        tables.add_argument(f"--{level}s", type=Path, metavar="FILE", help="in place of INPUT's")
    tables.add_argument("--encoding", help="if it is not UTF-8, UTF-16 or Western Windows")
    tables.add_argument("--decimal", choices=["point", "comma"], help="if 1,234 could be either")
    tables.add_argument("--sheet", help="of a workbook that has several")
    return parser


def main(arguments: list[str]) -> None:
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    tables = {level: path for level in _TABLES if (path := getattr(options, f"{level}s"))}
    runs, path = options.paths, None
    if "edge" not in tables or not find_checkpoints(runs[-1]):
        *runs, path = runs
    if not runs:
        parser.error("name a run's folder, and then the input")
    for each in *options.paths, *tables.values():
        if not each.exists():
            raise UserError(f"There is no {each}. A path with spaces needs quotation marks.")
    if tables and path is not None and not path.is_dir():
        parser.error("tables need --edges, or a folder as the input")
    stem = without_extensions((path or tables["edge"].parent).resolve())
    output = options.output or Path(f"{stem}_predictions.csv")
    if options.output is None and output.exists():
        raise UserError(f"{output} exists. To replace it, or to write another, give --output.")
    use_huge_pages()

    from longhop.data.tables import Dialect
    from longhop.prediction.ensemble import Ensemble
    from longhop.prediction.files import InputFiles, predict_files

    ensemble = Ensemble(runs, options.device)
    dialect = Dialect(options.encoding, options.decimal, options.sheet)
    files = InputFiles(path, tables, dialect, options.smiles)
    request = predict_files(ensemble, files, output, options.batch_size)
    table, faults = request.table, request.table.faults
    for note in table.notes:
        print(note)
    by = f"the mean of {len(ensemble)} runs" if len(ensemble) > 1 else "one run"
    print(f"Predicted {len(table) - len(faults):,} of {len(table):,} rows by {by}: {output}")
    if warned := request.warnings.keys() - faults.keys():
        print(f"{len(warned):,} have a warning. The first: {request.warnings[min(warned)][0]}.")
    if faults:
        print(
            f"{len(faults):,} have an error. In {table.where(min(faults))}, {faults[min(faults)]}."
        )
    if len(faults) == len(table):
        sys.exit(1)
