"""float32 runs the kernel and float64 the plain definition; both must match dense formulas."""

import sys

import networkx as nx
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from support.compare import assert_near, assert_same_function
from support.graphs import AWKWARD, multigraphs, samples_of, star, store_of

from longhop import ops
from longhop.ops import Graph, PairBias, Pattern
from longhop.ops.distances import by_flooding

both_paths = pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
sizes = st.lists(st.integers(1, 70), min_size=1, max_size=4).map(torch.tensor)


def allowed(pattern):
    """[queries, keys]: how often the pattern lists each pair."""
    counts = torch.zeros(2 * [int(pattern.queries.sum())])
    lists = pattern.key_rows.split(pattern.keys.tolist())
    for rows, keys in zip(counts.split(pattern.queries.tolist()), lists, strict=True):
        rows += keys.bincount(minlength=len(counts))
    return counts


def same_graph(sizes):
    return torch.block_diag(*(torch.ones(n, n) for n in sizes))


def by_head(qkv, heads):
    return qkv.unflatten(1, (3, heads, -1)).permute(1, 2, 0, 3)


def dense_attention(qkv, mask, heads, bias=0, kept=1):
    q, k, v = by_head(qkv, heads)
    weights = (q @ k.mT / q.shape[2] ** 0.5 + bias + mask.log()).softmax(dim=2)
    return ((weights * kept) @ v).transpose(0, 1).flatten(1)


@both_paths
@example(sizes=torch.tensor([1, 200, 16, 17, 1]), heads=4, channels=19, spread=1)
@given(
    sizes=sizes,
    heads=st.integers(1, 3),
    channels=st.integers(1, 35),
    spread=st.sampled_from([1, 3]),
)
def test_all_pairs(dtype, sizes, heads, channels, spread):
    assert_same_function(
        lambda x: ops.attention(x, Pattern.all_pairs(sizes), heads),
        lambda x: dense_attention(x, same_graph(sizes), heads),
        spread * torch.randn(int(sizes.sum()), 3 * heads * channels), dtype=dtype,
    )  # fmt: skip


@both_paths
def test_scores_too_large_to_exponentiate(dtype):
    qkv, sizes = 100 * torch.randn(40, 12).round(), torch.tensor([23, 17])
    out = ops.attention(qkv.to(dtype), Pattern.all_pairs(sizes), 1)
    assert_near(out, dense_attention(qkv.double(), same_graph(sizes), 1), 1e-3)


@both_paths
@given(sizes=sizes, block_size=st.sampled_from([1, 3, 16]), random_blocks=st.integers(0, 3))
def test_bigbird_is_attention_under_its_mask(dtype, sizes, block_size, random_blocks):
    pattern = Pattern.bigbird(sizes, block_size, random_blocks, 7)
    assert_same_function(
        lambda x: ops.attention(x, pattern, 2),
        lambda x: dense_attention(x, allowed(pattern), 2),
        torch.randn(int(sizes.sum()), 30), dtype=dtype,
    )  # fmt: skip


@given(sizes=sizes, block_size=st.sampled_from([1, 3, 16]), random_blocks=st.integers(0, 3))
def test_bigbird_has_window_global_and_random_blocks(sizes, block_size, random_blocks):
    alone = [allowed(Pattern.bigbird(n[None], block_size, random_blocks, 7)) for n in sizes]
    together = allowed(Pattern.bigbird(sizes, block_size, random_blocks, 7))
    assert torch.equal(together, torch.block_diag(*alone))
    for mask in alone:
        blocks, block_of = mask[::block_size, ::block_size], torch.arange(len(mask)) // block_size
        assert torch.equal(mask, blocks[block_of][:, block_of])
        number = torch.arange(len(blocks))
        is_global = (number == 0) | (number == number[-1])
        fixed = ((number[:, None] - number).abs() <= 1) | is_global | is_global[:, None]
        assert blocks[fixed].eq(1).all()
        assert blocks.max() == 1
        drawn = (blocks * ~fixed).sum(dim=1).long()
        assert torch.equal(drawn, (~fixed).sum(dim=1).clamp(max=random_blocks))


def test_bigbirds_pairs_are_linear_in_the_nodes():
    small, large = (Pattern.bigbird(torch.tensor([n]), 16, 3, 0) for n in (10_000, 100_000))
    assert large.queries @ large.keys < 10.1 * (small.queries @ small.keys)


def hops_by_networkx(case, limit):
    """[from, to]."""
    size, edge_index = case
    graph = nx.DiGraph(edge_index.T.tolist())
    graph.add_nodes_from(range(size))
    return torch.tensor(nx.floyd_warshall_numpy(graph, range(size))).clamp(max=limit + 1).long()


def batched(graphs):
    store = store_of(samples_of(graphs))
    return store.batch(store.split("train")).graph


@example(graphs=list(AWKWARD.values()), limit=2)
@given(graphs=st.lists(multigraphs(), min_size=1, max_size=3), limit=st.integers(1, 6))
def test_hop_distances(graphs, limit):
    expected = torch.cat([hops_by_networkx(case, limit).flatten() for case in graphs]).byte()
    assert torch.equal(ops.hop_distances(batched(graphs), limit), expected)
    assert torch.equal(by_flooding(batched(graphs), limit), expected)


@both_paths
def test_bias_by_distance(dtype):
    graph = batched(AWKWARD.values())
    hops = torch.block_diag(*(hops_by_networkx(case, 2).T for case in AWKWARD.values()))
    codes = ops.hop_distances(graph, 2)
    assert_same_function(
        lambda x, table: ops.attention(x, graph.all_pairs(), 3, bias=PairBias(table, codes)),
        lambda x, table: dense_attention(x, same_graph(graph.sizes), 3, table.T[:, hops]),
        torch.randn(graph.num_nodes, 45), torch.randn(4, 3), dtype=dtype,
    )  # fmt: skip


@both_paths
@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_has_its_rate_and_scale_and_the_same_mask_backwards(dtype, rate):
    sizes, heads, nodes = torch.tensor([50, 50, 21]), 2, 121
    pattern, mask = Pattern.all_pairs(sizes), same_graph(sizes)

    def attend(qkv, seed=1):
        torch.manual_seed(seed)
        return ops.attention(qkv, pattern, heads, dropout=rate)

    def factors(seed):  # with equal scores and one-hot values, the result shows the weights
        qkv = torch.zeros(nodes, 3, heads, nodes, dtype=dtype)
        qkv[:, 2] = torch.eye(nodes)[:, None]
        weights = attend(qkv.flatten(1), seed).unflatten(1, (heads, nodes)).transpose(0, 1)
        return weights * sizes.repeat_interleave(sizes)[:, None]

    kept, again = factors(1), factors(2)
    assert_near(kept, (kept > 0) / (1 - rate))
    assert (kept[:, mask > 0] == 0).double().mean() == pytest.approx(rate, abs=0.015)
    others = kept[1, :50, :50], kept[0, 50:100, 50:100], again[0, :50, :50], kept[0, :50, :50].T
    for other in *others, kept[0, :50, :50].roll(1, 0), kept[0, :50, :50].roll(1, 1):
        assert torch.stack([kept[0, :50, :50].flatten(), other.flatten()]).corrcoef()[0, 1] < 0.08
    qkv, exact = torch.randn(nodes, 3 * heads * nodes), (kept > 0).double() / (1 - rate)
    assert_same_function(
        attend, lambda x: dense_attention(x, mask, heads, kept=exact), qkv, dtype=dtype
    )


def test_the_plain_definition_keeps_no_weights_of_many_pairs(monkeypatch):
    graph = batched([AWKWARD["star"], AWKWARD["path"], star(60)])
    qkv, table = (torch.randn(shape).double().requires_grad_() for shape in ((105, 12), (4, 2)))
    bias, kept = PairBias(table, ops.hop_distances(graph, 2)), []

    def attend(qkv, table, dropout):
        torch.manual_seed(0)
        return ops.attention(
            qkv, graph.all_pairs(), 2, dropout=dropout, bias=bias._replace(table=table)
        )

    whole = attend(qkv, table, 0.0)
    monkeypatch.setattr(sys.modules["longhop.ops.attention"], "_MOST_PAIRS", 1000)
    with torch.autograd.graph.saved_tensors_hooks(lambda x: kept.append(x.numel()), lambda x: x):
        assert_near(attend(qkv, table, 0.0), whole)
    assert max(kept) < 40 * 40
    assert torch.autograd.gradcheck(attend, (qkv, table, 0.5), fast_mode=True)


@both_paths
@given(sizes=sizes, spread=st.sampled_from([0.3, 2]))
def test_linear_attention_is_its_kernel_estimate(dtype, sizes, spread):
    graph, directions = Graph.without_edges(sizes, torch.device("cpu")), torch.randn(9, 5)

    def formula(qkv):
        q, k, v = by_head(qkv, 2)
        q, k = (
            (x / 5**0.25 @ directions.double().T - x.square().sum(2, True) / (2 * 5**0.5)).exp()
            for x in (q, k)
        )
        weights = q @ k.mT * same_graph(sizes)
        return (weights / weights.sum(dim=2, keepdim=True) @ v).transpose(0, 1).flatten(1)

    assert_same_function(
        lambda x: ops.linear_attention(x, graph, 2, directions.to(dtype)), formula,
        spread * torch.randn(graph.num_nodes, 30), dtype=dtype,
    )  # fmt: skip


def test_linear_attention_stays_a_mean_of_values_where_its_features_underflow():
    graph, qkv = Graph.without_edges(torch.tensor([1, 40]), torch.device("cpu")), torch.ones(41, 24)
    qkv[:, :16] = 300 * torch.randn(41, 16)
    assert_near(ops.linear_attention(qkv, graph, 2, torch.randn(16, 4)), torch.ones(41, 8))
