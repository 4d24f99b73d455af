"""Results that depend on structure alone, and so serve every layer."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, Protocol


class _Structure(Protocol):
    @property
    def memo(self) -> dict[object, Any]: ...


def structural[S: _Structure, **P, T](
    function: Callable[Concatenate[S, P], T],
) -> Callable[Concatenate[S, P], T]:
    """Computed once for its first argument, and for the copies that share that one's `memo`."""

    @wraps(function)
    def remembered(structure: S, /, *arguments: P.args, **options: P.kwargs) -> T:
        key = function, *arguments, *options.items()
        if key not in structure.memo:
            structure.memo[key] = function(structure, *arguments, **options)
        return structure.memo[key]

    return remembered
