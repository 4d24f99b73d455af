"""Checking a config's values against the signatures of the classes that it names."""

import inspect
import json
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from typing import Annotated, Any, get_type_hints

import pydantic
import torch
from hydra.utils import get_object

from longhop.errors import UserError, choices

_STRICT = pydantic.ConfigDict(
    strict=True, extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True
)
_TENSOR = Annotated[list[int | float], pydantic.AfterValidator(lambda items: torch.tensor(items))]


def without(values: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    dropped = set(keys)
    return {key: value for key, value in values.items() if key not in dropped}


def locate[T](node: object, key: str, base: type[T]) -> type[T]:
    """The class that `node["_target_"]` names. A stored config can thus call nothing else."""
    if not isinstance(node, Mapping) or "_target_" not in node:
        group = key.replace(".", "/")
        raise UserError(f"{key}={node} is not a config. Choose an option with {group}=NAME.")
    try:
        target = get_object(node["_target_"])
    except Exception as error:
        cause = error.__cause__ or error
        raise UserError(f"Cannot import {key}._target_={node['_target_']}: {cause}") from error
    if not (isinstance(target, type) and issubclass(target, base)):
        hint = {
            "backbone": f" For a PyG layer, use model/backbone=pyg and set {key}.layer._target_.",
            "dataset": " For a PyG data set, use dataset=pyg and set dataset.source._target_.",
        }.get(key.rpartition(".")[2], "")
        raise UserError(
            f"{key}._target_={node['_target_']} must be a subclass of {base.__name__}.{hint}"
        )
    return target


def bind[T](
    target: type[T],
    values: Mapping[str, Any],
    key: str,
    supplied: Collection[str] = (),
    **given: Any,
) -> partial[T]:
    """`target` with `values` and `given` as keywords, or an error that names the key at fault.

    The parameters in `supplied` are passed when building, and so are no keys.
    """
    parameters, hints, takes_any = _signature(target)
    parameters = {name: p for name, p in parameters.items() if name not in supplied}
    hints |= {name: _TENSOR for name, hint in hints.items() if hint is torch.Tensor}
    prefix = f"{key}." if key else ""
    values = without(values, ["_target_"])
    for name in *values, *given:
        if name not in parameters and not takes_any:
            raise UserError(f"There is no key {prefix}{name}. {choices(name, parameters)}")
    for name, parameter in parameters.items():
        is_option = parameter.kind is parameter.KEYWORD_ONLY  # the others are passed when building
        if is_option and parameter.default is parameter.empty and name not in {*values, *given}:
            raise UserError(f"The config needs the key {prefix}{name}.")
    fields: dict[str, Any] = {
        f"field_{name}": (hints.get(name, Any), pydantic.Field(alias=name)) for name in values
    }
    model = pydantic.create_model("Arguments", __config__=_STRICT, **fields)
    try:
        # Through JSON, where strict mode still makes tuples and dataclasses of lists and dicts.
        checked = model.model_validate_json(json.dumps(values))
    except pydantic.ValidationError as error:
        raise UserError(_describe(error, values, prefix)) from error
    return partial(target, **{name: getattr(checked, f"field_{name}") for name in values}, **given)


def _signature(target: type) -> tuple[dict[str, inspect.Parameter], dict[str, Any], bool]:
    """The constructor's parameters and their types, and whether it takes any other keyword.

    A constructor is taken to pass its `**options` on to its base class.
    """
    parameters: dict[str, inspect.Parameter] = {}
    hints: dict[str, Any] = {}
    for constructor in (vars(c)["__init__"] for c in target.__mro__[:-1] if "__init__" in vars(c)):
        _, *own = inspect.signature(constructor).parameters.values()
        parameters = {p.name: p for p in own if p.kind is not p.VAR_KEYWORD} | parameters
        hints = get_type_hints(constructor, include_extras=True) | hints
        if all(p.kind is not p.VAR_KEYWORD for p in own):
            return parameters, hints, False
    return parameters, hints, bool(parameters)


def _describe(error: pydantic.ValidationError, values: Any, prefix: str) -> str:
    problems: dict[str, list[str]] = {}
    for problem in error.errors():
        path, node = [], values
        for step in problem["loc"]:  # pydantic also lists the member of a union that it tried
            if isinstance(node, dict) and (step in node or problem["type"] == "missing"):
                path.append(str(step))
                node = node.get(step)
        wanted = problem["msg"].removeprefix("Input should be ")
        problems.setdefault(f"{prefix}{'.'.join(path)}={json.dumps(node)}", []).append(wanted)
    return "\n".join(
        f"{setting} is not possible. Expected: {'; or '.join(dict.fromkeys(wanted))}."
        for setting, wanted in problems.items()
    )
