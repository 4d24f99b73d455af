"""The experiment presets that a report compares runs with."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from longhop.cli.hydra_app import compose_each
from longhop.cli.list import options
from longhop.reporting.runs import Run


def similar_presets(run: Run) -> list[tuple[str, Any]]:
    """Composing one is slow, so only those of the run's data set, model and length."""
    model, epochs = run.result["model"], run.settings.get("trainer.max_epochs")
    wrapper = model.partition("_")[0]
    family = wrapper if wrapper in ("gps", "neuralwalker") else model
    starts = tuple(f"{run.result['dataset']}/{name}" for name in (family, "best"))
    names = [
        name for name in _comments() if name.startswith(starts) and full_length(name) == epochs
    ]
    return [(_comments()[name], _composed(name)) for name in names]


@cache
def _comments() -> dict[str, str]:
    return options("experiment")


@cache
def full_length(preset: str) -> int | None:
    if preset not in _comments():
        return None
    text = (files("longhop.configs") / "experiment" / f"{preset}.yaml").read_bytes()
    return yaml.safe_load(text)["trainer"]["max_epochs"]


@cache
def _composed(preset: str) -> dict[str, Any]:
    return compose_each([f"experiment={preset}"])[0]
