"""Results that depend on structure alone, and so serve every layer."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar


class _Structure(Protocol):
    @property
    def memo(self) -> dict[object, Any]: ...


S = TypeVar("S", bound=_Structure)
P = ParamSpec("P")
T = TypeVar("T")


def structural(function: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], T]:
    """Computed once for its first argument, and for the copies that share that one's `memo`."""

    @wraps(function)
    def remembered(structure: S, /, *arguments: P.args, **options: P.kwargs) -> T:
        key = function, *arguments, *options.items()
        if key not in structure.memo:
            structure.memo[key] = function(structure, *arguments, **options)
        return structure.memo[key]

    return remembered
