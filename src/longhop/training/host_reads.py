"""Noticing the ops that bring a tensor's values to the host, and so wait for the device."""

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from longhop.ops import NeedsOwnShapeError


class RefuseHostReads(TorchDispatchMode):
    def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if op is torch.ops.aten.index.Tensor:
            reads = any(index is not None and index.dtype == torch.bool for index in args[1])
        else:
            reads = torch.Tag.data_dependent_output in op.tags
            reads |= torch.Tag.dynamic_output_shape in op.tags and "output_size" not in (
                kwargs or {}
            )
        if reads:
            raise NeedsOwnShapeError(f"a size that only the device knows ({op})")
        return op(*args, **kwargs or {})
