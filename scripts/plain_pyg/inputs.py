"""PyG's `Data`, and its embeddings."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.data import Data

from longhop.data.schema import Columns, Schema
from longhop.data.store import Store

Config = Mapping[str, Any]


def to_pyg(store: Store, index: int) -> Data:
    batch = store.batch(torch.tensor([index]))
    edge_index = torch.stack([batch.graph.sender, batch.graph.receiver])
    data = Data(
        edge_index=edge_index, y=batch.y, num_nodes=batch.graph.num_nodes, **batch.encodings
    )
    data.scored = batch.scored
    if batch.links is not None:
        data.edge_label_index = torch.stack(batch.links[:2])
    for level, features in ("node", batch.nodes), ("edge", batch.edges):
        if features.kinds is not None:
            data[f"{level}_categories"] = features.kinds[features.kind]
        data[f"{level}_values"] = features.values
    return data


class FeatureEncoder(nn.Module):
    def __init__(self, columns: Columns, width: int) -> None:
        super().__init__()
        counts = columns.categories if columns else [1]
        self.tables = nn.ModuleList(nn.Embedding(count, width) for count in counts)
        self.linear = nn.Linear(len(columns.mean), width) if columns.mean else None
        self.register_buffer("mean", torch.tensor(columns.mean))
        self.register_buffer("std", torch.tensor(columns.std))

    def forward(self, data: Data, level: str) -> Tensor:
        categories, values = data.get(f"{level}_categories"), data.get(f"{level}_values")
        if categories is None:
            rows = data.num_nodes if level == "node" else data.edge_index.shape[1]
            categories = data.edge_index.new_zeros(rows, 1)
        terms = [table(categories[:, i]) for i, table in enumerate(self.tables)]
        if self.linear is not None:
            terms.append(self.linear((values - self.mean) / self.std))
        return sum(terms[1:], terms[0])


class RWSE(nn.Sequential):
    def __init__(self, config: Config) -> None:
        super().__init__(
            nn.BatchNorm1d(config["steps"]), nn.Linear(config["steps"], config["width"])
        )

    def forward(self, data: Data) -> Tensor:
        return super().forward(data[f"rwse_{self[0].num_features}"])


class LapPE(nn.Sequential):
    def __init__(self, config: Config) -> None:
        width = config["width"]
        super().__init__(nn.Linear(2, 2 * width), nn.ReLU(), nn.Linear(2 * width, width), nn.ReLU())
        assert config["network"] == "deepset"
        self.count = config["vectors"]

    def forward(self, data: Data) -> Tensor:
        vectors, values = data[f"eigenvectors_{self.count}"], data[f"eigenvalues_{self.count}"]
        if self.training:
            vectors = vectors * torch.randn_like(vectors[0]).sign()
        pairs = torch.stack([vectors, values[data.batch]], dim=2)
        numbers = torch.arange(vectors.shape[1], device=vectors.device)
        padding = numbers >= data.ptr.diff()[data.batch, None]
        return super().forward(pairs).masked_fill(padding[:, :, None], 0).sum(dim=1)


def make_encodings(config: Config) -> tuple[nn.ModuleList, int]:
    """The encodings, and the width that they leave."""
    chosen = dict(sorted(config["encoding"].items()))
    encodings = nn.ModuleList({"rwse": RWSE, "lappe": LapPE}[k](v) for k, v in chosen.items())
    return encodings, config["model"]["width"] - sum(e["width"] for e in chosen.values())


class NodeInput(nn.Module):
    def __init__(self, config: Config, schema: Schema, reads_edges: bool) -> None:
        super().__init__()
        self.head_width = config["model"]["width"]
        self.encodings, width = make_encodings(config)
        self.nodes = FeatureEncoder(schema.nodes, width)
        self.edges = FeatureEncoder(schema.edges, self.head_width) if reads_edges else None

    def forward(self, data: Data) -> tuple[Tensor, Tensor, Tensor | None]:
        x = self.nodes(data, "node")
        if self.encodings:
            x = torch.cat([x, *(encoding(data) for encoding in self.encodings)], dim=1)
        return x, data.edge_index, None if self.edges is None else self.edges(data, "edge")

    def for_head(self, x: Tensor, data: Data) -> tuple[Tensor, Tensor]:
        """The rows that a head reads, and each one's graph."""
        return x, data.batch
