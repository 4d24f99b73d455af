"""Memory settings for training on CPU. They hold for the process, so only commands make them."""

import atexit
import ctypes
import gc
import mmap
import os
import platform
from functools import cache
from pathlib import Path

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
_SMALL_TENSORS = 2**28  # bytes of address space


def use_huge_pages() -> None:
    """Halves the time of a pass over a large tensor. Call it before torch is imported."""
    if Path("/sys/kernel/mm/transparent_hugepage").exists():
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


@cache
def keep_freed_memory() -> None:
    """glibc returns large blocks to the system, and every step would fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
        # torch asks for huge pages only for large tensors. Small ones will land in this block.
        libc.malloc.restype = ctypes.c_void_p
        if block := libc.malloc(_SMALL_TENSORS):
            first_page = ctypes.c_void_p(block - block % mmap.PAGESIZE)
            libc.madvise(first_page, ctypes.c_size_t(_SMALL_TENSORS), mmap.MADV_HUGEPAGE)
            libc.free(ctypes.c_void_p(block))


def collect_rarely() -> None:
    """At Python's default, a fifth of the start-up goes into collecting garbage."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # and a second into collecting the libraries' objects at exit


@cache  # once only, or each job of a sweep would stay in memory too
def exempt_from_collection() -> None:
    """The libraries' objects live for ever, and Python would keep searching them for cycles."""
    gc.freeze()
