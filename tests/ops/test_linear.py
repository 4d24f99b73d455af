from itertools import pairwise

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from support.compare import assert_near, assert_same_function

from longhop.ops import linear, lookup, mlp, scatter_max
from longhop.ops.cpu import linear as kernel
from longhop.ops.cpu import narrow_mlp
from longhop.ops.rows import factors_of


@pytest.fixture(params=[1, 2, 3])
def _threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield
    torch.set_num_threads(before)


@given(st.integers(6, 250), st.integers(1, 70), st.integers(1, 70))
def test_kernel_at_any_shape(rows, inputs, outputs):
    tensors = torch.randn(rows, inputs), torch.randn(outputs, inputs), torch.randn(outputs)
    assert_same_function(lambda *x: kernel.Linear.apply(*x, None), F.linear, *tensors)


@pytest.mark.usefixtures("_threads")
def test_large_input_on_any_number_of_threads():
    threads = torch.get_num_threads()
    x, weight = torch.randn(95, 1001).T, torch.randn(130, 95)
    assert_same_function(
        lambda x, w: linear(x, w).relu_(), lambda x, w: (x @ w.T).relu(), x, weight
    )
    assert torch.get_num_threads() == threads


SMOOTH = {"none": lambda x: x, "tanh": torch.tanh, "sigmoid": torch.sigmoid}


@given(
    rows=st.integers(384, 700),
    widths=st.lists(st.integers(1, 100), min_size=1, max_size=3),
    outputs=st.integers(1, 100),
    names=st.permutations(list(SMOOTH)),
)
def test_narrow_mlp_at_any_shape(rows, widths, outputs, names):
    weights = [torch.randn(b, a) / a**0.5 for a, b in pairwise([*widths, outputs])]
    assert narrow_mlp.pays_off(torch.empty(rows, 1), weights, names) == kernel.HAS_FMA

    def layers(parameters):
        return list(zip(parameters[::2], parameters[1::2], names, strict=False))

    def formula(x, *parameters):
        for weight, bias, name in layers(parameters):
            x = SMOOTH[name](x @ weight.T + bias)
        return x

    parameters = [p for weight in weights for p in (weight, torch.randn(len(weight)))]
    x = torch.randn(widths[0], rows).T
    assert_same_function(lambda x, *p: mlp(x, layers(p)), formula, x, *parameters)


@pytest.mark.usefixtures("_threads")
def test_narrow_mlp_with_relu_and_no_bias_on_any_number_of_threads():
    assert_same_function(
        lambda x, a, b: mlp(x, [(a, None, "relu"), (b, None, "none")]).tanh_(),
        lambda x, a, b: ((x @ a.T).relu() @ b.T).tanh(),
        torch.randn(1001, 30), torch.randn(15, 30) / 5, torch.randn(1, 15) / 4,
    )  # fmt: skip


@pytest.mark.parametrize(("rows", "rest"), [(40, 0), (40, 5), (3000, 20)])
def test_linear_map_of_a_lookup(rows, rest):
    index = torch.randint(7, (rows,))

    def fast(table, extra, weight, bias):
        x = lookup(table, index, extra if rest else None)
        assert factors_of(x) is not None
        return x + linear(x, weight, bias)

    def formula(table, extra, weight, bias):
        x = torch.cat([table[index], extra], dim=1)
        return x + x @ weight.T + bias

    shapes = (7, 90 - rest), (rows, rest), (90, 90), (90,)
    assert_same_function(fast, formula, *map(torch.randn, shapes))


def test_lookup_changed_in_place_forgets_its_factors():
    x, weight = lookup(torch.randn(2, 4), torch.randint(2, (20,))), torch.randn(4, 4)
    x += 1
    assert_near(linear(x, weight), x @ weight.T)


def test_scatter_max_of_negative_rows():
    x = torch.tensor([[-3.0], [-1.0], [-2.0]])
    assert scatter_max(x, torch.tensor([0, 0, 1]), 2).tolist() == [[-1.0], [-2.0]]
