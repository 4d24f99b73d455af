"""How kernels are compiled, chosen and fed."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from longhop.files import code_digest
from longhop.ops import hashing
from longhop.ops.modes import mode

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]

inlined = numba.njit(forceinline=True, error_model="numpy", _nrt=False)  # no reference counting
view = numba.njit(inline="always")  # for the helpers that return an array, which those cannot
_CODE = code_digest(["ops/cpu"], [hashing])[:8]


def kernel(
    function: Callable[..., Any], *constants: object, parallel: bool = True
) -> Callable[..., Any]:
    """Compile `function`, which may close over `constants`, and cache it under a name of its own.

    Numba's cache watches only a kernel's own file and not the helpers that it inlines, and
    variants that shared one name could be swapped by processes that compile at once.
    """
    function.__qualname__ = "_".join(map(str, (function.__name__, *constants, _CODE)))
    return numba.njit(function, parallel=parallel, cache=True, nogil=True, error_model="numpy")


serial_kernel = partial(kernel, parallel=False)


def has_kernel(*tensors: Tensor | None) -> bool:
    """Whether these are float32 CPU tensors, outside `plainly` and torch.compile."""
    if not mode.has_kernels or torch.compiler.is_compiling():
        return False
    return all(x is None or (x.is_cpu and x.dtype is torch.float32) for x in tensors)


def array(x: Tensor | None, dimensions: int = 1) -> NDArray[Any]:
    """A contiguous view for a kernel. None becomes an empty array, which needs no recompiling."""
    if x is None:
        return np.empty((0,) * dimensions, np.float32)
    try:
        return x.contiguous().numpy()
    except RuntimeError:  # it needs a gradient, or is lazily negated; always forcing is slow
        return x.contiguous().numpy(force=True)


def threads() -> int:
    """The number of parts to split a kernel's work into: as many as torch has threads."""
    return _use_threads(torch.get_num_threads())


@lru_cache(maxsize=1)
def _use_threads(count: int) -> int:
    numba.set_num_threads(min(count, numba.config.NUMBA_NUM_THREADS))
    torch.set_num_threads(count)  # Numba resets the OpenMP runtime that both share when it starts
    return count


@inlined
def share(size: int, part: int, parts: int) -> range:
    """The `part`-th of `parts` equal pieces of range(size)."""
    index = numba.int64(part)  # a prange index is unsigned, and would turn the bounds into floats
    return range(size * index // parts, size * (index + 1) // parts)
