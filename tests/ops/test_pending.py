"""Pending ops give what the same ops give one by one."""

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from support.compare import assert_near, assert_same_function
from torch import nn

from longhop import ops
from longhop.ops.cpu.linear import HAS_FMA

WIDTH = 10
PLAIN = {"none": lambda x: x, "tanh": torch.tanh, "gelu": F.gelu}
# A linear map or an activation, and how far back its residual is, if it has one.
programs = st.lists(
    st.tuples(st.sampled_from(["linear", "linear", "call", *PLAIN]), st.none() | st.integers(0, 4)),
    min_size=1,
    max_size=6,
)


def run(program, is_pending, x, other, weights, biases):
    values = [other, x]
    for (name, back), weight, bias in zip(program, weights, biases, strict=False):
        residual = None if back is None else values[max(len(values) - 1 - back, 0)]
        if name == "linear":
            y = (ops.then_linear if is_pending else F.linear)(values[-1], weight, bias)
        elif name == "call":
            y = ops.then_call(values[-1], torch.sin) if is_pending else values[-1].sin()
        else:
            y = values[-1]
        activation = name if name in PLAIN else "none"
        if is_pending:
            values.append(ops.then_activate(y, activation, residual=residual))
        else:
            values.append(PLAIN[activation](y) + (0 if residual is None else residual))
    return ops.evaluate(values[-1])


@given(programs, st.sampled_from([1, 6, 13, 53, 400]))
def test_any_sequence_with_any_residuals(program, rows):
    tensors = *torch.randn(2, rows, WIDTH), torch.randn(6, WIDTH, WIDTH) / 3, torch.randn(6, WIDTH)
    assert_same_function(
        lambda *x: run(program, True, *x), lambda *x: run(program, False, *x), *tensors
    )


def block(x, linear, norm):
    mapped = ops.then_activate(ops.then_linear(x, linear.weight, linear.bias), residual=x)
    return ops.evaluate(ops.then_activate(mapped, norm=norm))


@pytest.mark.parametrize("frozen", ["x", "linear", "norm", "linear norm", "x linear"])
def test_one_node_gives_the_wanted_gradients_as_often_as_asked(frozen):
    x = nn.Parameter(torch.randn(50, WIDTH))
    parts = {"x": nn.ParameterList([x]), "linear": nn.Linear(10, 10), "norm": nn.BatchNorm1d(10)}
    for name in frozen.split():
        parts[name].requires_grad_(False)
    wanted = [p for part in parts.values() for p in part.parameters() if p.requires_grad]
    out, weights = block(x, parts["linear"], parts["norm"]), torch.randn(50, WIDTH)
    if HAS_FMA:
        assert all(f is None or hasattr(f, "variable") for f, _ in out.grad_fn.next_functions)
    expected = torch.autograd.grad(parts["norm"](x + parts["linear"](x)), wanted, weights)
    for _ in range(2):
        found = torch.autograd.grad(out, wanted, weights, retain_graph=True)
        for gradient, other in zip(found, expected, strict=True):
            assert_near(gradient, other)


def test_an_input_changed_before_the_backward_pass_is_noticed():
    x = torch.randn(50, WIDTH)
    out = block(x, nn.Linear(WIDTH, WIDTH), nn.BatchNorm1d(WIDTH))
    x += 1
    with pytest.raises(RuntimeError, match="inplace"):
        out.sum().backward()
