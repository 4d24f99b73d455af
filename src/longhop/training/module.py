"""The one Lightning module, for every model and task."""

import math
import time
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import torch
import torch.distributed
from lightning import LightningModule
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.trainer.states import TrainerFn
from torch import Tensor
from torch.optim import Optimizer

from longhop import signals
from longhop.console import console
from longhop.data.batch import Batch
from longhop.data.store import Store
from longhop.errors import UserError
from longhop.run_folder import FORMAT_VERSION
from longhop.tasks.outcome import Outcome
from longhop.training.clipping import clip_gradients
from longhop.training.data_module import GraphData
from longhop.training.experiment import Experiment
from longhop.training.fixed_steps import FixedSteps
from longhop.training.history import History

_STEPS_BETWEEN_LOSS_CHECKS = 50  # reading the loss waits for the device


class Learner(LightningModule):
    """An epoch's randomness follows from the seed and its number, so none has to be saved."""

    def __init__(self, experiment: Experiment, store: Store) -> None:
        super().__init__()
        self.experiment, self.store = experiment, store
        self.task = experiment.task(store)
        self.schema = replace(store.schema, target=self.task.target)
        self.model = experiment.model(self.schema)
        self.history = History(self.task.higher_is_better)
        self.labels_seen: list[dict[str, str]] = []  # see `Pretrained`
        self.score = math.nan  # of the latest validation or test pass
        self.scoring_seconds = self._started = math.nan
        self._fixed: FixedSteps | None = None
        self._outcomes: list[list[Outcome]] = []  # by batch, then by draw

    def data(self) -> GraphData:
        trainer = self.experiment.trainer
        limits = {
            "train": trainer.limit_train_batches,
            "val": trainer.limit_val_batches,
            "test": trainer.limit_test_batches,
        }
        return GraphData(self.store, self.experiment.dataset.batch_size, limits, self._epoch_seed)

    def _epoch_seed(self) -> list[int]:
        return [self.experiment.run.seed, len(self.history)]

    def configure_optimizers(self) -> Optimizer:
        return self.experiment.optimizer(self.model.parameter_groups())

    def configure_gradient_clipping(self, optimizer: Optimizer, *_: Any, **__: Any) -> None:
        if limit := self.experiment.trainer.gradient_clip_val:
            clip_gradients(optimizer, limit)

    def on_train_start(self) -> None:
        signals.reclaim()
        settings, data = self.experiment.trainer, self.trainer.datamodule  # type: ignore[attr-defined]
        if (settings.compile or settings.cuda_graphs) and len(self.store) > 1:
            if self.experiment.has_foreign_parts:
                console.print(
                    "Neither compiling nor replaying: a part from outside may read padding."
                )
                return
            options = {"compiles": settings.compile, "replays": settings.cuda_graphs}
            self._fixed = FixedSteps(self.model, self.task, data.store, data.batch_size, **options)
            data.leaves_training_ids = True

    def on_test_start(self) -> None:
        signals.reclaim()
        self._started = time.perf_counter()

    def on_train_epoch_start(self) -> None:
        (optimizer,) = self.trainer.optimizers
        self._seed(0, 0)  # new layers are the same on any number of devices
        if self.model.start_epoch():
            self._follow_parameters(optimizer)
            if self._fixed:
                self._fixed.forget()
        self._seed(self.global_rank)
        self._rate = self.experiment.schedule.rate(
            optimizer.defaults["lr"], self.history.errors, self.experiment.trainer.max_epochs
        )
        for group in optimizer.param_groups:
            group["lr"] = self._rate
        self._loss_sum, self._graphs = torch.zeros((), device=self.device), 0
        self._started = time.perf_counter()

    def _seed(self, *stream: int) -> None:
        seeds = np.random.SeedSequence(self._epoch_seed(), spawn_key=stream)
        torch.manual_seed(int(seeds.generate_state(1)[0]))

    def _follow_parameters(self, optimizer: Optimizer) -> None:
        """Checkpoints match the optimiser's state by position, so it keeps the model's order."""
        for group, new in zip(optimizer.param_groups, self.model.parameter_groups(), strict=True):
            group["params"] = new["params"]
        # DDP synchronises the parameters that were trainable when it was set up, and no others.
        if isinstance(strategy := self.trainer.strategy, DDPStrategy):
            strategy.model = self
            strategy.configure_ddp()

    def training_step(self, batch: Batch | Tensor, index: int) -> Tensor:
        """With fixed steps it is given the graphs' ids."""
        signals.raise_if_received()
        loss, graphs = None, len(batch) if isinstance(batch, Tensor) else batch.num_graphs
        if isinstance(batch, Tensor):
            assert self._fixed is not None
            # A model may note things of its first batch on the host, which a replay would not.
            loss = self._fixed.loss(batch) if index else None
            batch = self._fixed.store.batch(batch, self.device) if loss is None else batch
        if loss is None:
            assert isinstance(batch, Batch)
            loss = self.model.loss(self.task.prepare(batch, training=True), self.task)
        self._loss_sum += loss.detach() * graphs
        self._graphs += graphs
        if index % _STEPS_BETWEEN_LOSS_CHECKS == _STEPS_BETWEEN_LOSS_CHECKS - 1:
            self._mean_loss()
        return loss if self.trainer.world_size == 1 else loss * self._weight(graphs, index)

    def _weight(self, share: int, index: int) -> float:
        """DDP takes the plain mean over the ranks, whose shares of a batch can differ by one."""
        size = self.experiment.dataset.batch_size
        whole = min(size, len(self.store.split("train")) - index * size)
        return share * self.trainer.world_size / whole

    def _mean_loss(self) -> float:
        sums, graphs = zip(
            *self._from_all_ranks((float(self._loss_sum), self._graphs)), strict=True
        )
        return self._finite(sum(sums) / sum(graphs), "training loss")

    def _finite(self, value: float, what: str) -> float:
        if not math.isfinite(value):
            raise UserError(
                f"The {what} became {value} in epoch {len(self.history) + 1}: training diverged. "
                "Lower optimizer.lr, set trainer.gradient_clip_val=1, or use model.norm=batch."
            )
        return value

    def on_validation_start(self) -> None:
        signals.reclaim()
        if self.trainer.state.fn == TrainerFn.FITTING:
            self._train_loss = self._mean_loss()
            self._train_seconds = time.perf_counter() - self._started

    def validation_step(self, batch: Batch, _: int) -> None:
        batch, outcomes = self.task.prepare(batch, training=False), []
        for draw in range(self.model.test_draws if self.trainer.testing else 1):
            signals.raise_if_received()
            outcomes.append(self.task.condense(self.model.outcome(batch, self.task, draw), batch))
        self._outcomes.append(outcomes)

    test_step = validation_step

    def on_test_epoch_end(self) -> None:
        own = [[Outcome(*map(Tensor.cpu, o)) for o in draws] for draws in self._outcomes]
        self._outcomes, self.scoring_seconds = [], time.perf_counter() - self._started
        batches = [draws for rank in self._from_all_ranks(own) for draws in rank]
        scores = [self.task.score(draw) for draw in zip(*batches, strict=True)]
        self.score = sum(scores) / len(scores)

    def on_validation_epoch_end(self) -> None:
        self.on_test_epoch_end()
        if self.trainer.state.fn == TrainerFn.FITTING:
            row = {
                "epoch": len(self.history) + 1,
                "lr": self._rate,
                "train_loss": self._train_loss,
                "val": self._finite(self.score, "validation score"),
                "train_seconds": self._train_seconds,
            }
            log = self.model.epoch_log()
            self.history.epochs.append(row | log.scalars)
            if log.by_layer:
                self.history.by_layer.append(log.by_layer)

    def on_train_epoch_end(self) -> None:
        self.trainer.should_stop = self.is_complete

    @property
    def is_complete(self) -> bool:
        settings = self.experiment.trainer
        return self.history.is_complete(settings.max_epochs, settings.patience)

    def _from_all_ranks(self, value: Any) -> list[Any]:
        values = [value] * self.trainer.world_size
        if len(values) > 1:
            torch.distributed.all_gather_object(values, value)
        return values

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["longhop"] = {
            "format_version": FORMAT_VERSION,
            "config": self.experiment.config,
            "schema": asdict(self.schema),
            "data_fingerprint": self.store.fingerprint,
            "labels_seen": self.labels_seen,
            "history": vars(self.history),
        }
