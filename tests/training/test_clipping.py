import pytest
import torch
from support.compare import assert_near

from longhop.training.clipping import clip_gradients


@pytest.mark.parametrize("fused", [True, False])
@pytest.mark.parametrize("kind", [torch.optim.AdamW, torch.optim.Adam, torch.optim.SGD])
def test_steps_equal_those_after_torchs_clipping(kind, fused):
    start = torch.randn(5, 7), torch.randn(3), torch.randn(2)
    ours, theirs = ([x.clone().requires_grad_() for x in start] for _ in range(2))
    options = {"lr": 0.1, "weight_decay": 0.1}
    optimizer, other = kind(ours, fused=fused, **options), kind(theirs, **options)
    for size in 10, 0.01, 3, 0:
        for own, same in zip(ours[:2], theirs, strict=False):  # the third has no gradient
            own.grad = size * torch.randn_like(own)
            same.grad = own.grad.clone()
        clip_gradients(optimizer, 0.5)
        torch.nn.utils.clip_grad_norm_(theirs, 0.5)
        optimizer.step()
        other.step()
    for own, same in zip(ours, theirs, strict=True):
        assert_near(own, same)
