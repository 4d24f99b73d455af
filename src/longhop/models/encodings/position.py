"""Encodings of where a node is in its graph, from the Laplacian's lowest eigenpairs (v_k, λ_k)."""

from functools import partial
from typing import Literal

import torch
from torch import Tensor, nn

from longhop import ops
from longhop.arguments import PositiveInt
from longhop.data.batch import Batch
from longhop.data.encodings import LaplacianEigenpairs
from longhop.errors import UserError
from longhop.models.attention import Transformer
from longhop.models.encodings.base import Encoding
from longhop.models.gps_block import GPSBlock
from longhop.models.layers import MLP, Activate, Linear


class LapPE(Encoding[LaplacianEigenpairs]):
    """Σ_k z_k, where z_k = relu(W₂ relu(W₁ [±v_k, λ_k])) (Kreuzer et al. 2021).

    With `network="transformer"` a node's z_k first attend to one another. An eigenvector's sign is
    arbitrary, so training draws it anew for each graph.
    """

    def __init__(
        self,
        *,
        vectors: PositiveInt = 10,
        width: PositiveInt = 16,
        network: Literal["deepset", "transformer"] = "deepset",
        num_layers: PositiveInt = 2,
        heads: PositiveInt = 4,
    ) -> None:
        super().__init__(LaplacianEigenpairs(vectors), width)
        self.network = MLP(
            Linear(2, 2 * width),
            Activate(2 * width, activation="relu"),
            Linear(2 * width, width),
            Activate(width, activation="relu"),
        )
        if network == "transformer" and width % heads:
            raise UserError(f"encoding.lappe.heads={heads} must divide its width, {width}.")
        attention = partial(Transformer, heads=heads, dropout=0.0)
        self.layers = nn.ModuleList(
            GPSBlock(None, width, attention=attention, norm="layer", activation="relu")
            for _ in range(num_layers if network == "transformer" else 0)
        )

    def forward(self, batch: Batch) -> Tensor:
        vectors, values = self.statistic.vectors(batch), self.statistic.values(batch)
        if self.training:
            vectors = vectors * (2 * torch.randint_like(values, 2) - 1)[batch.graph_of_node]
        pairs = torch.stack([vectors, values[batch.graph_of_node]], dim=2).flatten(0, 1)
        if not self.layers:
            z = self.network(pairs).unflatten(0, vectors.shape)  # [N, K, width]
            return (z * self.statistic.exists(batch)[:, :, None]).sum(dim=1)
        sizes = batch.graph.sizes
        counts = sizes.clamp(max=self.statistic.count).repeat_interleave(sizes)
        node, k = (index.to(pairs.device, non_blocking=True) for index in ops.expand(counts))
        z = self.network(pairs[node * self.statistic.count + k])
        sets = ops.Graph.without_edges(counts, pairs.device)
        for layer in self.layers:
            z, _ = layer(z, None, sets)
        return ops.scatter_sum(z, node, len(vectors))


class SignNet(Encoding[LaplacianEigenpairs]):
    """ρ([φ(v_k) + φ(−v_k)]_k), which no eigenvector's sign changes (Lim et al. 2023).

    φ is a GIN of `num_layers` layers and `hidden` channels. ρ is an MLP of the terms' sum
    (`deepset`), or of the terms side by side (`mlp`).
    """

    def __init__(
        self,
        *,
        vectors: PositiveInt = 10,
        width: PositiveInt = 16,
        network: Literal["deepset", "mlp"] = "deepset",
        num_layers: PositiveInt = 4,
        hidden: PositiveInt = 32,
    ) -> None:
        super().__init__(LaplacianEigenpairs(vectors), width)
        self.sums = network == "deepset"
        self.phi = nn.ModuleList(
            _mlp(hidden if layer else 1, hidden, hidden) for layer in range(num_layers)
        )
        self.rho = _mlp(hidden if self.sums else vectors * hidden, hidden, width)

    def forward(self, batch: Batch) -> Tensor:
        vectors = self.statistic.vectors(batch)
        (nodes, count), own = vectors.shape, ops.Scales(root=vectors.new_ones(len(vectors)))
        x = torch.cat([vectors, -vectors], dim=1)  # together, so that both get the same norm
        for mlp in self.phi:
            x = mlp(batch.graph.sum_neighbours(x, own).view(nodes * 2 * count, -1)).view(nodes, -1)
        terms = x.view(nodes, 2, count, -1).sum(dim=1) * self.statistic.exists(batch)[:, :, None]
        return self.rho(terms.sum(dim=1) if self.sums else terms.flatten(1))


def _mlp(inputs: int, hidden: int, outputs: int) -> MLP:
    activate = Activate(hidden, norm="batch", activation="relu")
    return MLP(Linear(inputs, hidden, bias=False), activate, Linear(hidden, outputs))
