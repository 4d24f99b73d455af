"""Batches of a few fixed shapes, filled up with one graph of padding that has no labels."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from longhop.data.assembly import assemble, structure
from longhop.data.batch import Batch
from longhop.data.store import Store
from longhop.ops import PaddedGraph, Segments, offsets

_DEVIATIONS = 0.7, 2, 4  # of a batch's size, above its mean


class Shape(NamedTuple):
    """No two of nodes, edges and graphs + 1 are equal; see `ops.plainly`."""

    graphs: int  # real ones
    nodes: int
    edges: int
    longest: int  # the nodes of the data's largest graph

    def fits(self, graphs: int, nodes: int, edges: int) -> bool:
        """The padding must not be much denser than the data, or its sums could overflow."""
        spare_nodes, spare_edges = self.nodes - nodes, self.edges - edges
        most_edges = spare_nodes * 4 * (self.edges / self.nodes + 1)
        return graphs == self.graphs and min(graphs, edges) > 1 and 0 < spare_edges <= most_edges


def shapes_for(store: Store, graphs: int) -> list[Shape]:
    """For shuffled training batches, the smallest first."""
    ids = store.split("train")

    def rows(counts: Tensor, deviations: float) -> int:
        own = counts[ids].double()
        likely = graphs * own.mean() + deviations * own.std(correction=0) * math.sqrt(graphs)
        return 8 * (max(int(likely), graphs) // 8 + 2)

    longest = int(store.num_nodes.max())
    shapes = (
        Shape(graphs, rows(store.num_nodes, each), rows(store.num_edges, each) - 4, longest)
        for each in _DEVIATIONS
    )
    return list(dict.fromkeys(shapes))


def padded_batch(store: Store, ids: Tensor, shape: Shape) -> tuple[Batch, list[Tensor]]:
    """Also the masks of its real rows. `ids` [G] are on the store's device, which does it all.

    The padding has the features of the store's first node and edge, and only self-loops.
    """
    rows = {"graph": F.pad(ids, (0, 1))}
    got, is_real, position = {}, {"graph": F.pad(ids >= 0, (0, 1))}, {}
    for level, total in ("node", shape.nodes), ("edge", shape.edges):
        counts = store.tensors[f"graph/num_{level}s"][ids]
        counts = got[f"graph/num_{level}s"] = torch.cat([counts, total - counts.sum(0, True)])
        starts, row = offsets(counts), torch.arange(total, device=ids.device)
        owner = got[f"graph_of_{level}"] = torch.searchsorted(starts[1:], row, right=True)
        is_real[level], position[level] = owner < shape.graphs, row - starts[owner]
        rows[level] = (store.starts[level][rows["graph"]][owner] + position[level]) * is_real[level]
    got = store.gather(rows) | got

    def fill(name: str, padding: Tensor | float) -> None:
        mask = is_real[name.partition("/")[0]]
        got[name] = torch.where(mask.view(-1, *[1] * (got[name].ndim - 1)), got[name], padding)

    nodes, edges = got["graph/num_nodes"][-1], got["graph/num_edges"][-1]
    loop_at = position["edge"] * nodes // edges
    first, following = (-((-position["node"] - k) * edges // nodes) for k in (0, 1))  # rounded up
    for end in "sender", "receiver":
        fill(f"edge/{end}", loop_at)
    for direction in "in", "out":
        fill(f"node/{direction}_degree", following - first)
    fill("edge/by_sender", position["edge"])
    labels = f"{store.schema.target.level}/y"
    fill(labels, torch.nan if got[labels].is_floating_point() else -1)
    masks = [is_real[level][:, None] for level in ("node", "edge", "graph")]
    segments = Segments(offsets(got["graph/num_nodes"][:-1]), shape.longest, masks[0])
    graph = PaddedGraph(*structure(got), segments)
    return assemble(got, graph, store.schema, store.has_isolated_nodes), masks
