"""What the fork server does once, so that each job starts at once and from the same state.

Nothing here may start CUDA or a thread pool: neither survives a fork.
"""

import gc
import os
import signal
from importlib import import_module

from longhop import signals

_IMPORTED_ON_FIRST_USE = "torch._dynamo", "pydantic.main", "pydantic.dataclasses"

for number in signals.STOPPING:  # they reach every process, and the server must outlive its jobs
    signal.signal(number, signal.SIG_IGN)
os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # counts GPUs without starting CUDA
gc.disable()


def _load() -> None:
    from numba.core.registry import cpu_target

    from longhop.files import code_digest
    from longhop.reporting.figures import warm_up

    for module in "longhop.launching.worker", "longhop.training.run", *_IMPORTED_ON_FIRST_USE:
        import_module(module)
    code_digest(["."])  # of what was just imported, even if its files are edited later
    cpu_target.target_context.refresh()
    warm_up()


_load()
gc.freeze()
gc.enable()
