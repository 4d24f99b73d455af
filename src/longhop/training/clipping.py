"""Limiting the gradients' norm."""

import torch
from torch.optim import Optimizer


def clip_gradients(optimizer: Optimizer, limit: float) -> None:
    """Make the coming step use gradients whose joint L2 norm is at most `limit`."""
    parameters = [p for group in optimizer.param_groups for p in group["params"]]
    if not getattr(optimizer, "_step_supports_amp_scaling", False):
        torch.nn.utils.clip_grad_norm_(parameters, limit, foreach=True)
    elif grads := [grad for p in parameters if (grad := p.grad) is not None]:
        norm = torch.linalg.vector_norm(torch.stack(torch._foreach_norm(grads)))
        # A fused step divides by this on its way, as it does for `torch.amp.GradScaler`.
        optimizer.grad_scale = ((norm + 1e-6) / limit).clamp(min=1).float()  # type: ignore[attr-defined]
