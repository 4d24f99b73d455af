"""The values of command-line options, and settings for a stored run."""

import argparse
import math
from collections.abc import Callable

from longhop.errors import UserError, choices

_PATHS = (
    "data_dir", "cache_dir", "dataset.path", "dataset.nodes", "dataset.edges", "dataset.graphs",
    "dataset.links", "dataset.root",
)  # fmt: skip
RUN_KEYS = *_PATHS, "dataset.batch_size", "trainer.accelerator"


def bounded[Number: (int, float)](
    kind: type[Number], least: float, most: float = math.inf
) -> Callable[[str], Number]:
    def number(text: str) -> Number:
        if not (math.isfinite(value := kind(text)) and least <= value <= most):
            limits = f"at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
            raise argparse.ArgumentTypeError(f"it must be {limits}")
        return value

    return number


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
