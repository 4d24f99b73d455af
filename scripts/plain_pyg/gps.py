"""GPS with every graph padded to the batch's largest.

PyG's `GPSConv` is the same but for GatedGCN, whose edge states it cannot carry.
"""

from torch import Tensor, nn
from torch_geometric.utils import to_dense_batch

from longhop.data.schema import Schema
from plain_pyg.inputs import Config
from plain_pyg.layers import ACTIVATIONS, NORMS, Layer, feed_forward


class GPSLayer(nn.Module):
    def __init__(self, config: Config, schema: Schema, last: bool) -> None:
        super().__init__()
        width, norm, attention = config["width"], NORMS[config["norm"]], config["attention"]
        self.local = self.attention = None
        if config["backbone"] is not None:
            bare = {"norm": "none", "activation": "none"}
            is_gated = config["backbone"]["name"] == "gatedgcn"
            self.local = Layer(config if is_gated else {**config, **bare}, schema, last)
            self.local_norm = norm(width)
        self.reads_edges = self.local is not None and self.local.reads_edges
        if attention is not None:
            assert attention["_target_"].endswith("Transformer")
            self.attention = nn.MultiheadAttention(
                width, attention["heads"], attention["dropout"], batch_first=True
            )
            self.dropout, self.global_norm = nn.Dropout(config["dropout"]), norm(width)
        self.mlp = feed_forward(width, ACTIVATIONS[config["activation"]], config["dropout"])
        self.norm = norm(width)

    def forward(
        self, x: Tensor, edge_index: Tensor, e: Tensor, batch: Tensor, gate: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        branches = []
        if self.local is not None:
            local, e = self.local(x, edge_index, e, batch, gate)
            branches.append(self.local_norm(local))
        if self.attention is not None:
            dense, mask = to_dense_batch(x, batch)
            out, _ = self.attention(dense, dense, dense, key_padding_mask=~mask, need_weights=False)
            branches.append(self.global_norm(x + self.dropout(out[mask])))
        x = sum(branches[1:], branches[0])
        return self.norm(x + self.mlp(x)), e


def make_layer(config: Config, schema: Schema, last: bool) -> Layer | GPSLayer:
    is_gps = config.get("block", config["name"]) == "gps"
    return (GPSLayer if is_gps else Layer)(config, schema, last)
