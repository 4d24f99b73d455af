"""longhop diagnose"""

import argparse
import textwrap
from pathlib import Path

from longhop.allocator import keep_freed_memory, use_huge_pages
from longhop.analysis import NODES, PROBES
from longhop.cli.options import RUN_KEYS, bounded, setting
from longhop.run_folder import one_run


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="longhop diagnose",
        description="Measure a run's layers and the reach of its nodes, draw them, and say what "
        "they suggest.",
    )
    parser.add_argument("run_dir", type=Path, help="a run's folder, such as .../seed0")
    parser.add_argument("settings", nargs="*", metavar="key=value", help=", ".join(RUN_KEYS))
    parser.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="by default the run's")
    parser.add_argument("--last", action="store_true", help="the last epoch, and not the best")
    parser.add_argument("--graphs", type=bounded(int, 1), help="by default 32, or a smaller batch")
    parser.add_argument("--nodes", type=bounded(int, 1), default=NODES, help="for the influence")
    parser.add_argument(
        "--probes", type=bounded(int, 2), default=PROBES, help="for the sensitivity"
    )
    options = parser.parse_intermixed_args(arguments)
    settings = [setting(text, RUN_KEYS) for text in options.settings]
    folder = one_run(options.run_dir)
    use_huge_pages()
    keep_freed_memory()

    from longhop.analysis.of_runs import diagnose_run

    sizes = {name: getattr(options, name) for name in ("graphs", "nodes", "probes", "last")}
    diagnosis = diagnose_run(folder, settings, **sizes)
    print(f"\n{diagnosis.title}")
    for sentence in diagnosis.sentences:
        print(textwrap.fill(sentence, 100, initial_indent="- ", subsequent_indent="  "))
    print(f"Figure: {diagnosis.save(options.output or folder.path)[0]}")
