"""Pretraining without labels: some nodes' and edges' features are hidden, and predicted."""

from dataclasses import dataclass, replace
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor

from longhop import ops
from longhop.data.batch import Batch, Features
from longhop.data.schema import Columns, Schema, Target
from longhop.errors import UserError
from longhop.tasks.outcome import Outcome
from longhop.tasks.task import Task

_MASK_DRAW = -1  # walks have the draws from 0 on


@dataclass(frozen=True)
class Reconstruction(Task):
    """The mean error of the hidden nodes, plus that of the hidden edges (Hu et al. 2020).

    A node's outputs are its own prediction, followed by one that is added up over an edge's two
    ends. An outcome is one row: the sum of each term's errors, and their number.
    """

    nodes: Columns
    edges: Columns
    rate: float

    @classmethod
    def of(cls, schema: Schema, rate: float, num_examples: int) -> Self:
        target = Target("node", "masked", max(_size(schema.nodes) + _size(schema.edges), 1))
        name = "reconstruction"
        return cls(target, name, name, num_examples, schema.nodes, schema.edges, rate)

    def prepare(self, batch: Batch, training: bool) -> Batch:
        graph = batch.graph
        keys = ops.node_keys(graph, None if training else _MASK_DRAW)
        # The same for both directions of an edge, or one would give the other away.
        edge_keys = ops.derive(keys[graph.sender] + keys[graph.receiver], 0)
        return replace(
            batch,
            nodes=batch.nodes._replace(hidden=ops.chance(keys, self.rate)),
            edges=batch.edges._replace(hidden=ops.chance(edge_keys, self.rate)),
        )

    def outcome(self, prediction: Tensor, batch: Batch, *further: Tensor) -> Outcome:
        """Each `further` term [N, 2] is a model's own: the sum of errors and their number."""
        if not (self.nodes or self.edges or further):
            raise UserError(
                "This data has no features to hide, so objective=masked needs model=neuralwalker."
            )
        prediction = prediction.to(torch.promote_types(prediction.dtype, torch.float32))
        graph, first = batch.graph, _size(self.nodes)
        at_ends = prediction[:, first:]
        of_edges = _totals(at_ends[graph.sender] + at_ends[graph.receiver], batch.edges, self.edges)
        at_nodes = of_edges.new_zeros(graph.num_nodes, 2).index_add(0, graph.receiver, of_edges)
        terms = torch.stack([_totals(prediction, batch.nodes, self.nodes), at_nodes, *further], 2)
        errors, counts = (terms if batch.scored is None else terms[batch.scored]).sum(dim=0)
        return Outcome(errors[None], counts[None].detach(), errors.new_ones(1))


def _size(columns: Columns) -> int:
    return sum(columns.categories) + len(columns.mean)


def _totals(prediction: Tensor, features: Features, columns: Columns) -> Tensor:
    """[M, 2]: each hidden row's error, and a one.

    The error is the mean over the columns of the cross entropy or the standardised squared error.
    """
    assert features.hidden is not None
    *logits, values = prediction[:, : _size(columns)].split(
        [*columns.categories, len(columns.mean)], dim=1
    )
    total = values.sum(dim=1) * 0  # keeps a head in the graph even if there are no features
    if features.kinds is not None:
        for scores, truth in zip(logits, features.kinds[features.kind].T, strict=True):
            total = total - scores.log_softmax(dim=1).gather(1, truth[:, None])[:, 0]
    if features.values is not None:
        mean, std = (ops.constant(x, features.values) for x in (columns.mean, columns.std))
        total = total + (values - (features.values - mean) / std).square().sum(dim=1)
    error = total[:, None] / max(len(columns.categories) + len(columns.mean), 1)
    return F.pad(error, (0, 1), value=1) * features.hidden[:, None]
