"""longhop evaluate"""

import argparse
from pathlib import Path

from longhop.allocator import keep_freed_memory, use_huge_pages
from longhop.errors import UserError, choices
from longhop.run_folder import one_run

_PATHS = (
    "data_dir", "cache_dir", "dataset.path", "dataset.nodes", "dataset.edges", "dataset.graphs",
    "dataset.links", "dataset.root",
)  # fmt: skip
RUN_KEYS = *_PATHS, "dataset.batch_size", "trainer.accelerator"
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


def setting(text: str, keys: tuple[str, ...]) -> tuple[str, object]:
    key, has_value, value = text.partition("=")
    if key not in keys or not has_value:
        raise UserError(f"This command cannot set {text!r}; write key=value. {choices(key, keys)}")
    if key in _PATHS:
        return key, value.strip("'\"")  # the inner quotes that `longhop train` asks for
    if key == "dataset.test.nodes":
        return key, [_number(size.strip()) for size in value.strip("[]").split(",")]
    return key, _number(value)


def _number(text: str) -> int | str:
    return int(text) if text.isdecimal() else text
