"""A data set as a few flat tensors, and batches as a few gathers from them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from longhop.data.batch import Batch, Features
from longhop.data.schema import Schema
from longhop.errors import UserError
from longhop.ops import Graph, offsets

SPLITS = ("train", "val", "test")


@dataclass(frozen=True, eq=False)
class Store:
    """All graphs, concatenated. A tensor's name is `<level>/<field>`.

    The levels `node`, `edge` and `graph` have a row for each of these, and `batch` gathers them.
    Node and edge ids count from zero within each graph. `split/` holds graph ids, and `kinds/` the
    tables of `Features`. A single graph is in every split, and `folds/<k>/<split>` hold its nodes'.
    """

    tensors: Mapping[str, Tensor]
    schema: Schema
    fingerprint: str  # of the graphs, targets and splits; encodings do not change it
    fold: int = 0

    def __len__(self) -> int:
        return len(self.num_nodes)

    @cached_property
    def num_nodes(self) -> Tensor:
        """[G], on the host, so that the shape of a batch is known without asking the device."""
        return self.tensors["graph/num_nodes"].cpu()

    @cached_property
    def num_edges(self) -> Tensor:
        return self.tensors["graph/num_edges"].cpu()

    @cached_property
    def _starts(self) -> dict[str, Tensor]:
        return {level: offsets(self.tensors[f"graph/num_{level}s"]) for level in ("node", "edge")}

    @property
    def nbytes(self) -> int:
        return sum(tensor.nbytes for tensor in self.tensors.values())

    def split(self, name: str) -> Tensor:
        return self.tensors[f"split/{name}"].cpu()

    def scored_nodes(self, split: str) -> Tensor | None:
        return self.tensors.get(f"folds/{self.fold}/{split}")

    def size(self, split: str) -> int:
        """The number of graphs, or of a single graph's nodes."""
        nodes = self.scored_nodes(split)
        return len(self.split(split) if nodes is None else nodes)

    def edge_weights(self, rows: Tensor | None = None) -> Tensor:
        """Of all edges or of those in `rows`. They are ones unless the data has weights."""
        if (weights := self.tensors.get("edge/weight")) is None:
            weights = torch.ones(1).expand(len(self.tensors["edge/sender"]))
        return weights if rows is None else weights[rows]

    def refuse_graphs_over(self, limit: int, what: str, alternative: str) -> None:
        if (largest := int(self.num_nodes.max())) > limit:
            raise UserError(
                f"{what} takes graphs of up to {limit:,} nodes, and this data set has one of "
                f"{largest:,}. {alternative}"
            )

    def with_fold(self, fold: int) -> Self:
        count = sum(name.startswith("folds/") for name in self.tensors) // len(SPLITS)
        if fold >= max(count, 1):
            has = f"the folds 0 to {count - 1}" if count > 1 else "only one split"
            raise UserError(f"dataset.fold={fold} is not possible: this data set has {has}.")
        return replace(self, fold=fold)

    def to(self, device: torch.device) -> Self:
        return replace(self, tensors={k: v.to(device) for k, v in self.tensors.items()})

    def with_encodings(self, encodings: Mapping[str, Tensor]) -> Self:
        """Add tensors named `node/<name>` or `graph/<name>` to the `encodings` of each batch."""
        named = {name.replace("/", "/encoding/", 1): value for name, value in encodings.items()}
        return replace(self, tensors={**self.tensors, **named})

    def rows(self, level: str, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Where the nodes or edges of the graphs `ids` lie, and which of `ids` each is in."""
        total = int((self.num_nodes if level == "node" else self.num_edges)[ids].sum())
        starts = self._starts[level]
        ids = ids.to(starts.device, non_blocking=True)
        counts = self.tensors[f"graph/num_{level}s"][ids]
        owner = torch.repeat_interleave(counts, output_size=total)
        shift = (starts[ids] - offsets(counts)[:-1]).index_select(0, owner)
        return torch.arange(total, device=starts.device) + shift, owner

    def batch(self, ids: Tensor, device: torch.device | None = None, split: str = "train") -> Batch:
        """The graphs `ids` [G], gathered where the store is and then moved to `device`.

        Of a single graph, only the nodes in `split` are scored.
        """
        node_rows, graph_of_node = self.rows("node", ids)
        edge_rows, graph_of_edge = self.rows("edge", ids)
        rows = {"node": node_rows, "edge": edge_rows, "graph": ids.to(node_rows.device)}
        got = {"graph_of_node": graph_of_node, "graph_of_edge": graph_of_edge}
        for name, tensor in self.tensors.items():
            if (level := name.partition("/")[0]) in rows:
                got[name] = tensor.index_select(0, rows[level])
            elif level == "kinds":
                got[name] = tensor
        if (scored := self.scored_nodes(split)) is not None:
            got["scored"] = scored
        if device is not None:
            got = {name: tensor.to(device, non_blocking=True) for name, tensor in got.items()}
        return _assemble(got, self.schema, self.num_nodes[ids])


def _assemble(got: dict[str, Tensor], schema: Schema, sizes_on_host: Tensor) -> Batch:
    first_node, first_edge = (
        offsets(got[counts]).index_select(0, got["graph_of_edge"])
        for counts in ("graph/num_nodes", "graph/num_edges")
    )
    graph = Graph(
        sender=first_node + got["edge/sender"],
        receiver=first_node + got["edge/receiver"],
        by_sender=first_edge + got["edge/by_sender"],
        in_degree=got["node/in_degree"].long(),
        out_degree=got["node/out_degree"].long(),
        sizes=sizes_on_host,
    )
    return Batch(
        graph=graph,
        graph_of_node=got["graph_of_node"],
        sizes=got["graph/num_nodes"],
        nodes=_features(got, "node"),
        edges=_features(got, "edge"),
        encodings={k.partition("/encoding/")[2]: v for k, v in got.items() if "/encoding/" in k},
        y=got[f"{schema.target.level}/y"],
        scored=got.get("scored"),
    )


def _features(got: dict[str, Tensor], level: str) -> Features:
    kinds, kind = got.get(f"kinds/{level}"), got.get(f"{level}/kind")
    if kinds is not None and kind is not None:
        kind = kind.long()
        if len(kinds) > len(kind):  # embedding the whole table would cost more than the batch
            kinds, kind = kinds[kind], torch.arange(len(kind), device=kind.device)
    return Features(kinds, kind, got.get(f"{level}/values"))
