"""longhop evaluate"""

import argparse
from pathlib import Path

from longhop.allocator import keep_freed_memory, use_huge_pages
from longhop.cli.options import RUN_KEYS, setting
from longhop.run_folder import one_run

_KEYS = (
    *RUN_KEYS, "trainer.precision", "dataset.test.nodes", "dataset.test.graphs_per_size",
    "dataset.test.distance",
)  # fmt: skip


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="longhop evaluate",
        description="Score a run's best checkpoint on the whole validation and test splits.",
    )
    parser.add_argument("run_dir", type=Path, help="a run's folder, such as .../seed0")
    parser.add_argument("settings", nargs="*", metavar="key=value", help=", ".join(_KEYS))
    options = parser.parse_args(arguments)
    settings = [setting(text, _KEYS) for text in options.settings]
    folder = one_run(options.run_dir)
    use_huge_pages()
    keep_freed_memory()

    from longhop.training.evaluation import evaluate

    scores = evaluate(folder, settings)
    for split in "val", "test":
        print(f"{split:<4} {scores['metric']} {scores[split]:.6f}")
