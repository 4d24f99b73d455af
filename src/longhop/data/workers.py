"""Per-graph preparation on all cores."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from longhop.console import track

_CHUNK = 200


def map_chunks[Item, Result](
    function: Callable[[Sequence[Item]], Result],
    items: Sequence[Item],
    description: str,
    *,
    size: int = _CHUNK,
    in_workers: bool = True,
) -> Iterable[Result]:
    """`function` of each `size` items, in order and as they are done, with a progress bar."""
    from joblib import Parallel, delayed  # slow to import, and a cached store does without it

    starts = range(0, len(items), size)
    parallel = Parallel(n_jobs=-1 if in_workers and len(starts) > 2 else 1, return_as="generator")
    results = parallel(delayed(function)(items[i : i + size]) for i in starts)
    return track(results, description, len(starts))


def map_on_all_cores[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], description: str
) -> list[Result]:
    """[function(item) for item in items]. Few items stay in this process."""
    chunks = map_chunks(partial(_map, function), items, description)
    return [result for chunk in chunks for result in chunk]


def _map[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return [function(item) for item in items]
