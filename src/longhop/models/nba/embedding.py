"""From a batch's inputs to the first state of each directed edge."""

from collections.abc import Mapping, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from longhop.data.batch import Batch
from longhop.data.schema import Schema
from longhop.data.store import Store
from longhop.errors import UserError
from longhop.models.backbones import Backbone
from longhop.models.backbones.rehearsal import hears_its_receivers, needs_edges, takes_filter
from longhop.models.embedding import ColumnEmbedding, Embedding, EmbeddingInit
from longhop.models.encodings import Encoding
from longhop.models.nba.memory import max_pairs
from longhop.models.nba.sites import EdgeSites, Readout
from longhop.ops import Backtracking, LineGraph


class EdgeEmbedding(Embedding):
    """h_{u→v} = [sender(x_u), edge(x_uv), receiver(x_v), encodings of v]. Shape: [E, D].

    If the backbone reads edges, the pair w → u → v gets [first(x_wu), node(x_u), second(x_uv)].
    The embeddings share their width equally; without edge features, the edges' are left out.
    An edge's encoding is added to its state, and its scale multiplies what that state sends.
    """

    def __init__(
        self,
        schema: Schema,
        width: int,
        encodings: Mapping[str, Encoding],
        backbone: Backbone,
        *,
        init: EmbeddingInit = "glorot",
        backtracking: Backtracking,
        readout: Readout,
    ) -> None:
        parts = 3 if schema.edges else 2
        super().__init__(width, encodings, backbone, least=parts)
        self.backtracking, self.readout = backtracking, readout
        self.pools = schema.target.level == "graph"
        self.head_width = width if self.pools or readout == "split" else 2 * width
        self.share = self.feature_width // parts
        self.edge_share = self.share if schema.edges else 0
        self.nodes = ColumnEmbedding(schema.nodes, self.feature_width - self.edge_share, init)
        self.edges = ColumnEmbedding(schema.edges, self.share, init) if schema.edges else None
        self.pair_nodes = self.pair_edges = None
        if self.reads_edges:
            third = width // 3 if schema.edges else 0
            self.pair_nodes = ColumnEmbedding(schema.nodes, width - 2 * third, init)
            self.pair_edges = ColumnEmbedding(schema.edges, 2 * third, init) if third else None

    def forward(
        self, batch: Batch, backbones: Sequence[Backbone]
    ) -> tuple[Tensor, Tensor | None, EdgeSites]:
        graph, line_graph = batch.graph, self._line_graph(batch, backbones, batch.sizes.device)
        e = None if self.pair_nodes is None else self._pair_features(batch, line_graph)
        x = self.nodes(batch.nodes, graph.num_nodes, self.encode(batch, "nodes"))
        if torch.is_grad_enabled() and not x.requires_grad:  # the diagnostics freeze the weights
            x = x.detach().requires_grad_()
        sent, received = x[:, : self.share], x[:, self.share :]
        parts = [graph.at_senders(sent), graph.at_receivers(received)]
        if self.edges is not None:
            parts.insert(1, self.edges(batch.edges, line_graph.num_nodes))
        isolated = graph.in_degree[:0]
        if batch.may_have_isolated_nodes:  # finding them waits for the device
            isolated = (graph.in_degree + graph.out_degree == 0).nonzero()[:, 0]
        alone = F.pad(sent[isolated], (0, self.edge_share)), received[isolated]
        h = torch.cat(parts, dim=1)
        if (encoded := self.encode(batch, "edges")) is not None:
            h = h + encoded
        if (scale := self.encode(batch, "messages")) is not None:
            line_graph = line_graph.filtered(scale.expand_as(h).contiguous())
        sites = EdgeSites(
            batch, line_graph, self.readout, self.pools, isolated, torch.cat(alone, dim=1), x
        )
        return h, e, sites

    def check(self, store: Store, backbones: Sequence[Backbone], device: torch.device) -> None:
        """A graph whose pairs do not fit is refused now, even if only the test split has it."""
        if hears_its_receivers(backbones[0], self.width):
            raise UserError(
                f"{backbones[0].describe()} also sends messages against the edges, so NBA cannot "
                "keep them from backtracking. Choose another layer."
            )
        if self._at("messages") and not takes_filter(backbones[0], self.width):
            raise UserError(f"NBA cannot scale the messages of {backbones[0].describe()}.")
        if needs_edges(backbones[0], self.width):
            through_node = store.tensors["node/in_degree"].long() * store.tensors["node/out_degree"]
            pairs = torch.segment_reduce(through_node.double(), "sum", lengths=store.num_nodes)
            self._line_graph(store.batch(pairs.argmax()[None]), backbones, device).num_pairs()

    def _line_graph(
        self, batch: Batch, backbones: Sequence[Backbone], device: torch.device
    ) -> LineGraph:
        return LineGraph(batch.graph, self.backtracking, max_pairs(self.width, backbones, device))

    def _pair_features(self, batch: Batch, line_graph: LineGraph) -> Tensor:
        assert self.pair_nodes is not None
        graph = batch.graph
        second = graph.at_senders(self.pair_nodes(batch.nodes, graph.num_nodes))
        if self.pair_edges is None:
            return line_graph.at_receivers(second)
        first, rest = self.pair_edges(batch.edges, line_graph.num_nodes).chunk(2, dim=1)
        second = torch.cat([second, rest], dim=1)
        return torch.cat([line_graph.at_senders(first), line_graph.at_receivers(second)], dim=1)
