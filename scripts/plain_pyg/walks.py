"""Random walks for a batch, in vectorised torch."""

import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.utils import cumsum, degree, to_dense_adj

from plain_pyg.inputs import Config


def sample_walks(data: Data, config: Config) -> tuple[Tensor, Tensor]:
    """Node and edge ids [walks, length]. For graphs in which every node has an outgoing edge."""
    sender, receiver = data.edge_index
    order, out_degree = sender.argsort(), degree(sender, data.num_nodes, torch.long)
    first = cumsum(out_degree)
    starts = [
        low + torch.randperm(size)[: max(1, round(config["sample_rate"] * size))]
        for low, size in zip(data.ptr.tolist(), data.ptr.diff().tolist(), strict=False)
    ]
    nodes = [torch.cat(starts).to(sender.device)]
    edges, previous = [torch.full_like(nodes[0], -1)], torch.full_like(nodes[0], -1)
    for _ in range(config["length"] - 1):
        count, start = out_degree[nodes[-1]], first[nodes[-1]]
        choice = (torch.rand(len(count), device=count.device) * count).long()
        goes_back = receiver[order[start + choice]] == previous
        skip = (torch.rand(len(count), device=count.device) * (count - 1)).long()
        other = (choice + 1 + skip) % count
        edges.append(order[start + torch.where(goes_back, other, choice)])
        previous = nodes[-1]
        nodes.append(receiver[edges[-1]])
    return torch.stack(nodes, dim=1), torch.stack(edges, dim=1)


def walk_bits(data: Data, nodes: Tensor, window: int) -> Tensor:
    """[walks, length, 2 window − 1]."""
    adjacent = to_dense_adj(data.edge_index, max_num_nodes=data.num_nodes)[0] > 0
    bits = adjacent.new_zeros(*nodes.shape, 2 * window - 1)
    for j in range(1, window + 1):
        bits[:, j:, j - 1] = nodes[:, j:] == nodes[:, :-j]
        if j > 1:
            bits[:, j:, window + j - 2] = adjacent[nodes[:, j:], nodes[:, :-j]]
    return bits & (nodes >= 0)[:, :, None]
