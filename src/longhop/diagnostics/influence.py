"""How much each node's input matters to a node's output, by their distance."""

from dataclasses import dataclass

import torch
from torch import Tensor

from longhop.diagnostics.node_sample import Estimate, NodeSample, Round
from longhop.diagnostics.resistance import resistances_to
from longhop.diagnostics.trace import Trace


def influences(trace: Trace, nodes: Tensor) -> Tensor:
    """I(v, u) = ‖∂out_v / ∂x_u‖₁ for each node u, v being its graph's of `nodes`. Shape: [N].

    The absolute values rule out sums over channels, so it takes a backward pass for each.
    """
    state, owner = trace.inputs.state, trace.inputs.owner
    total = torch.zeros(len(state), dtype=torch.float64, device=state.device)
    for channel in trace.outputs[nodes[nodes >= 0].to(state.device)].sum(dim=0):
        (grad,) = torch.autograd.grad(channel, state, retain_graph=True, materialize_grads=True)
        total += torch.linalg.vector_norm(grad.reshape(len(state), -1), 1, dim=1)
    return total.new_zeros(len(trace.outputs)).index_add(0, owner, total).cpu()


@dataclass(frozen=True)
class Influence:
    """Means over the supervised nodes v of each graph, and then over the graphs."""

    by_distance: Estimate  # [D + 1], Σ I(v, u) over the u at each number of hops
    nodes_by_distance: Estimate  # [D + 1], how many those are
    summary: dict[str, Estimate]
    depth: int  # the model's hops, or the most that any influence was seen to travel
    rounds: list[Round]
    first_round: Tensor  # [N], its I(v, u)
    of_the_graphs: dict[str, float]  # the mean resistance and commute time, if they are computed


def measure_influence(trace: Trace, sample: NodeSample) -> Influence:
    """The summary has, for a node v and over the nodes u with a path to it:

    range             Σ I · hops / Σ I (Bamberger et al. 2025), and the same by resistance
    reach             the share of the other nodes that are within `depth`
    far_share         the far nodes' share of Σ I
    far_sources       exp of the entropy of the far nodes' I, over v's in-degree
    pathless_share    the share of all influence that is from nodes without a path
    """
    rounds = list(sample)
    each = [influences(trace, one.nodes) for one in rounds]
    seen = (one.hops[values > 0] for one, values in zip(rounds, each, strict=True))
    depth = max(trace.hops, int(torch.cat([*seen, torch.zeros(1).long()]).max()))
    longest = max(int(one.hops.max()) for one in rounds)
    in_degree, total = trace.batch.graph.in_degree.cpu(), sample.total
    nodes = torch.stack([one.nodes for one in rounds])
    resistances, of_the_graphs = resistances_to(nodes, trace.batch) or (None, {})

    def by_hops(one: Round, values: Tensor) -> Tensor:
        table = torch.zeros(sample.num_graphs, longest + 2, dtype=torch.float64)
        return table.index_put((sample.owner, one.hops), values, accumulate=True)[:, :-1]

    def summarise(number: int) -> dict[str, Tensor]:
        one, values = rounds[number], each[number]
        joined, far = values * (one.hops >= 0), values * one.is_far
        entropy = total(torch.special.entr(far / total(far)[sample.owner]))
        found = {
            "range": total(joined * one.hops) / total(joined),
            "reach": total((one.hops > 0) & (one.hops <= depth)) / total(one.hops > 0),
            "far_share": (total(far) / total(joined)).where(total(one.is_far) > 0, torch.nan),
            "far_sources": entropy.exp() / in_degree[one.nodes].clamp(min=1),
            "pathless_share": 1 - total(joined) / total(values),
        }
        if resistances is not None:
            weighted = joined * resistances[number].nan_to_num()
            found["resistance_range"] = total(weighted) / total(joined)
        return found

    summaries = list(map(summarise, range(len(rounds))))
    return Influence(
        sample.estimate(list(map(by_hops, rounds, each))),
        sample.estimate([by_hops(one, torch.ones_like(each[0])) for one in rounds]),
        {name: sample.estimate([found[name] for found in summaries]) for name in summaries[0]},
        depth,
        rounds,
        each[0],
        of_the_graphs,
    )
