"""Per-layer diagnostics at intervals through training."""

import math

import torch
from lightning import Callback, Trainer
from torch import Tensor

from longhop.diagnostics import diagnose_layers
from longhop.training.module import Learner
from longhop.training.settings import DiagnosticsSettings


class Diagnostics(Callback):
    """Measures one fixed sample of validation graphs, after the first epoch and the last too."""

    def __init__(self, settings: DiagnosticsSettings, ids: Tensor) -> None:
        self.settings = settings
        order = torch.randperm(len(ids), generator=torch.Generator().manual_seed(0))
        self.ids = ids[order[: settings.graphs]]

    def on_train_epoch_end(self, trainer: Trainer, learner: Learner) -> None:  # type: ignore[override]
        epoch = len(learner.history)
        interval = math.ceil(learner.experiment.trainer.max_epochs / self.settings.snapshots)
        if trainer.is_global_zero and (epoch == 1 or epoch % interval == 0 or learner.is_complete):
            batch = learner.store.batch(self.ids, learner.device)
            layers = diagnose_layers(learner.model, batch, probes=self.settings.probes)
            learner.history.diagnostics += [{"epoch": epoch, **row._asdict()} for row in layers]
