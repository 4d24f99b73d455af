"""A data set's loss and metric, checked against its target."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from longhop.data.batch import Batch
from longhop.data.schema import Target
from longhop.data.store import Store
from longhop.errors import UserError
from longhop.ops import constant
from longhop.tasks.losses import LOSSES
from longhop.tasks.metrics import METRICS
from longhop.tasks.outcome import Outcome


def unscaled(x: Tensor, target: Target) -> Tensor:
    """In float64, and in the units of the data."""
    x = x.double()
    return x * x.new_tensor(target.std) + x.new_tensor(target.mean) if target.mean else x


@dataclass(frozen=True)
class Task:
    target: Target
    loss_name: str
    metric_name: str
    num_examples: int  # training graphs, or the training nodes or links of a single graph

    def __post_init__(self) -> None:
        kind = self.target.kind
        for key, name, table in (
            ("loss", self.loss_name, LOSSES),
            ("metric", self.metric_name, METRICS),
        ):
            fitting = [option for option, entry in table.items() if kind in entry[0]]
            if name not in fitting:
                raise UserError(
                    f"dataset.{key}={name} does not fit {kind} targets. "
                    f"Choose from: {', '.join(fitting)}."
                )

    @property
    def higher_is_better(self) -> bool:
        return METRICS[self.metric_name].higher_is_better

    def check(self, store: Store, batch_size: int) -> None:
        """Refuse, before training starts, a split that could not be scored."""
        for split in ("val", "test") if self.metric_name in ("ap", "auroc") else ():
            y = store.labels(split)
            if not ((y == 0).any(dim=0) & (y == 1).any(dim=0)).any():
                raise UserError(
                    f"No label has both classes in the {split} split, so {self.metric_name} is "
                    "undefined. Choose another split, or dataset.metric=accuracy."
                )

    def prepare(self, batch: Batch, training: bool) -> Batch:
        """What the model is shown."""
        return batch

    def outcome(self, prediction: Tensor, batch: Batch) -> Outcome:
        prediction = prediction.to(torch.promote_types(prediction.dtype, torch.float32))
        y = batch.y
        if self.target.mean:
            mean, std = (constant(x, y) for x in (self.target.mean, self.target.std))
            y = ((y - mean) / std).to(prediction.dtype)
        if batch.scored is not None:
            prediction, y = prediction[batch.scored], y[batch.scored]
        elif self.target.level == "node":
            return Outcome(prediction, y, (1 / batch.sizes)[batch.graph_of_node])
        return Outcome(prediction, y, prediction.new_ones(len(y)))

    def supervised_nodes(self, batch: Batch) -> Tensor | None:
        """[N], the nodes whose labels count; None if the target is not on nodes."""
        if self.target.level != "node" or self.target.kind == "masked":
            return None
        known = batch.y >= 0 if batch.y.ndim == 1 else ~batch.y.isnan().all(dim=1)
        if batch.scored is None:
            return known
        return known & torch.zeros_like(known).index_fill(0, batch.scored, True)

    def condense(self, outcome: Outcome, batch: Batch) -> Outcome:
        """What `score` needs of a batch's outcome."""
        if self.target.kind == "multiclass":
            return Outcome(*(x[outcome.target >= 0] for x in outcome))
        return outcome

    def loss(self, prediction: Tensor, batch: Batch) -> Tensor:
        return self.loss_of(self.outcome(prediction, batch))

    def loss_of(self, outcome: Outcome) -> Tensor:
        return LOSSES[self.loss_name][1](outcome)

    def negative_log_likelihoods(self, predictions: Tensor, batch: Batch) -> Tensor:
        """The loss of each of K predictions, halved if it is the MSE. Shapes: [K, …] → [K]."""
        losses = torch.vmap(self.loss, in_dims=(0, None))(predictions, batch)
        return losses / 2 if self.loss_name == "mse" else losses

    def score(self, outcomes: Sequence[Outcome]) -> float:
        """The metric over all of `outcomes`; NaN if any prediction is not finite."""
        prediction, target, share = (
            torch.cat(parts).cpu() for parts in zip(*outcomes, strict=True)
        )
        if not prediction.isfinite().all():
            return torch.nan
        if self.target.kind in ("regression", "masked"):
            prediction, target = (unscaled(x, self.target) for x in (prediction, target))
        return float(METRICS[self.metric_name].compute(Outcome(prediction, target, share)))
