"""From the rows that were gathered from a store to a batch."""

import torch
from torch import Tensor

from longhop.data.batch import Batch, Features, Links
from longhop.data.schema import Schema
from longhop.ops import Graph, constant, offsets


def structure(got: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    """The first arguments of `Graph`, with ids that count through the whole batch."""
    first_node, first_edge = (
        offsets(got[counts]).index_select(0, got["graph_of_edge"])
        for counts in ("graph/num_nodes", "graph/num_edges")
    )
    return (
        first_node + got["edge/sender"],
        first_node + got["edge/receiver"],
        first_edge + got["edge/by_sender"],
        got["node/in_degree"].long(),
        got["node/out_degree"].long(),
    )


def assemble(
    got: dict[str, Tensor], graph: Graph, schema: Schema, may_have_isolated_nodes: bool
) -> Batch:
    links = None
    if "link/ends" in got:
        ends = got["link/ends"].T + offsets(got["graph/num_nodes"])[got["graph_of_link"]]
        links = Links(ends[0], ends[1], _features(got, "link", schema), got.get("known_links"))
    return Batch(
        graph=graph,
        graph_of_node=got["graph_of_node"],
        sizes=got["graph/num_nodes"],
        nodes=_features(got, "node", schema),
        edges=_features(got, "edge", schema),
        encodings={k.partition("/encoding/")[2]: v for k, v in got.items() if "/encoding/" in k},
        y=got[f"{schema.target.level}/y"],
        scored=got.get("scored"),
        links=links,
        may_have_isolated_nodes=may_have_isolated_nodes,
    )


def _features(got: dict[str, Tensor], level: str, schema: Schema) -> Features:
    kinds, kind = got.get(f"kinds/{level}"), got.get(f"{level}/kind")
    if kinds is not None and kind is not None:
        kind = kind.long()
        if len(kinds) > len(kind):  # embedding the whole table would cost more than the batch
            kinds, kind = kinds[kind], torch.arange(len(kind), device=kind.device)
    values, columns = got.get(f"{level}/values"), schema.columns(level)
    if values is not None and columns.has_gaps:
        values = torch.where(values.isnan(), constant(columns.mean, values), values)
    return Features(kinds, kind, values)
