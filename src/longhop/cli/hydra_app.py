"""Running a command under Hydra, with its mistakes put in a few words."""

import argparse
import itertools
import math
import os
import re
import secrets
import sys
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, cast

import hydra
from hydra.core.config_loader import ConfigLoader
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, ListConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from longhop import ranks
from longhop.errors import UserError, choices, typed

_NAME_VARIABLE = "LONGHOP_DEFAULT_NAME"
MAX_JOBS = 100_000


def run_jobs(command: str, arguments: list[str], job: Callable[[dict[str, Any]], Any]) -> None:
    """Call `job` with each resolved config that `arguments` describe, or hand it to a launcher."""
    # Hydra wants its overrides side by side.
    arguments = sorted(arguments, key=lambda text: "=" in text and not text.startswith("-"))
    os.environ[_NAME_VARIABLE] = _default_name(arguments)
    os.environ["HYDRA_FULL_ERROR"] = "1"  # raise, instead of printing and exiting
    # One of Hydra 1.3's help texts is no string, which argparse refuses since Python 3.14.
    argparse.ArgumentParser._check_help = lambda *_: None  # type: ignore[attr-defined]

    @hydra.main("pkg://longhop.configs", "config", version_base="1.3")
    def task(config: DictConfig) -> Any:
        return job(resolved(config, HydraConfig.get().overrides.task))

    command_line, sys.argv = sys.argv, [f"longhop {command}", *arguments]
    try:
        task()
    except (HydraException, OmegaConfBaseException) as error:
        if isinstance(error.__cause__, UserError):  # from a plugin's constructor
            raise error.__cause__ from None
        raise UserError(_explain(error)) from error
    finally:
        sys.argv = command_line


def resolved(config: DictConfig, overrides: Sequence[str] | None = None) -> dict[str, Any]:
    """It notes the `overrides` that it was composed from, for a report to give the command."""
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    plain: Any = OmegaConf.to_container(own, resolve=True, throw_on_missing=True)
    if isinstance(overrides, ListConfig):  # which would resolve a ${...} on reading it
        overrides = cast(list[str], OmegaConf.to_container(overrides))
    return plain if overrides is None else plain | {"overrides": list(overrides)}


def parse(settings: Sequence[str], loader: ConfigLoader | None = None) -> list[Override]:
    """Of several settings of one key, the last counts."""
    overrides = OverridesParser.create(loader).parse_overrides(list(settings))
    return list({each.get_key_element(): each for each in overrides}.values())


def grid(overrides: Sequence[Override]) -> list[list[str]]:
    """The settings of each job, where a value may be a sweep such as `a,b` or `range(3)`."""
    values = list(map(settings_of, overrides))
    if math.prod(map(len, values)) > MAX_JOBS:
        raise UserError(f"A sweep can have at most {MAX_JOBS:,} jobs.")
    return list(map(list, itertools.product(*values)))


def settings_of(override: Override) -> list[str]:
    if override.is_interval_sweep():
        raise UserError(f"{override.input_line} needs hydra/sweeper=random or =bayesian.")
    if not override.is_sweep_override():
        return [str(override.input_line)]
    values = list(itertools.islice(override.sweep_string_iterator(), MAX_JOBS + 1))
    if not 0 < len(values) <= MAX_JOBS:
        raise UserError(f"{override.input_line} must have from 1 to {MAX_JOBS:,} values.")
    return [f"{override.get_key_element()}={value}" for value in values]


def compose_each(settings: Sequence[str]) -> list[dict[str, Any]]:
    """The resolved config of each job of a sweep, without running any."""
    try:
        with hydra.initialize_config_module("longhop.configs", version_base="1.3"):
            configs = [hydra.compose("config", job) for job in grid(parse(settings))]
            return list(map(resolved, configs))
    except (HydraException, OmegaConfBaseException) as error:
        raise UserError(_explain(error)) from error


def sets_name(arguments: list[str]) -> bool:
    return any(argument.lstrip("+").startswith("name=") for argument in arguments)


def _default_name(arguments: list[str]) -> str:
    # A requeued Slurm job keeps its id, and so finds its runs. Commands that are typed do not.
    job_id = os.environ.get("SLURM_ARRAY_JOB_ID") or os.environ.get("SLURM_JOB_ID")
    if job_id and (ranks.is_slurm_task() or not os.isatty(0)):
        return f"slurm-{job_id}"
    if os.environ.keys() & {"LOCAL_RANK", "NODE_RANK"} and not sets_name(arguments):
        raise UserError("Processes that are started apart need one folder. Give all name=NAME.")
    return f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(2)}"


def _quoted(key: str, value: str) -> str:
    if not (value.startswith("[") and value.endswith("]")):
        return typed(key, value)
    items = re.split(r",(?![^(\[]*[)\]])", value[1:-1])  # not the commas inside brackets
    return typed(key, [item.strip().strip("'\"") for item in items])


def _explain(error: Exception) -> str:
    cause = error.__cause__
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        group, _, option = error.missing_cfg_file.rpartition("/")
        hint = choices(option, error.options or ())
        return f"{group} has no option {option}. {hint} `longhop list` shows the options."
    if isinstance(error, OverrideParseException):
        key, has_value, value = error.override.partition("=")
        if not has_value:
            return (
                f"Cannot read {error.override!r}: a setting is written key=value. A value with "
                f"spaces needs quotes, as in {typed('dataset.path', 'my data.csv')}."
            )
        quoted = _quoted(key, value)
        return f"Cannot read {error.override!r}. If the value is plain text, type {quoted}"
    if listed := re.match(r"Ambiguous value for argument '([^=]+)=(.*)'\n", str(error)):
        return (
            f"{listed[1]}={listed[2]} has several values. Add --multirun to sweep over them, or "
            f"write a list in [brackets]. If it is one text, type {typed(listed[1], listed[2])}"
        )
    if isinstance(cause, OmegaConfBaseException) and isinstance(cause.parent_node, DictConfig):
        keys = [
            *map(str, cause.parent_node),
            *([] if "." in str(cause.full_key) else ["experiment"]),
        ]
        return f"There is no key {cause.full_key}. {choices(cause.key, keys)}"
    # The rest of Hydra's text is its search path, or OmegaConf's internals.
    return re.split(r"\n\s*(?:Config search path|full_key:)", str(error))[0].strip()
