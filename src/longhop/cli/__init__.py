"""The `longhop` command. Each subcommand is a module, imported only when it is called."""

import argparse
import sys
from importlib import import_module
from importlib.metadata import version

from longhop import signals
from longhop.allocator import collect_rarely
from longhop.errors import UserError

COMMANDS = {
    "train": "train a model, or sweep with -m",
    "list": "show the models, backbones, encodings, data sets and experiments",
    "prepare": "download and cache a data set and its encodings",
    "evaluate": "score a run's best checkpoint again",
    "predict": "predict new molecules or graphs with one run, or with an ensemble",
    "diagnose": "show whether a run over-smooths, under-reaches or over-squashes",
    "report": "compare runs in a table, and write it as HTML, CSV, Markdown and LaTeX",
    "smoothing": "measure the risk against the number of smoothing steps",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="longhop",
        description="Train, compare and understand graph networks on long-range tasks.",
        epilog="Example: longhop train model=gin dataset=sssp",
    )
    parser.add_argument("--version", action="version", version=f"longhop {version('longhop')}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, description in COMMANDS.items():
        commands.add_parser(name, help=description)
    command = parser.parse_args(sys.argv[1:2]).command
    signals.install()
    collect_rarely()
    try:
        import_module(f"longhop.cli.{command}").main(sys.argv[2:])
    except BaseException as error:
        # Libraries wrap or replace an exception that passes through them, so ask for the signal.
        if signals.received:
            sys.exit(128 + signals.received)
        if isinstance(error, UserError | OSError):
            sys.exit(f"Error: {error}")
        raise
