"""Diagnostics at intervals through training."""

import math
from dataclasses import replace

from lightning import Callback, Trainer

from longhop.diagnostics import diagnose_layers, tracing
from longhop.training.module import Learner
from longhop.training.settings import DiagnosticsSettings

_PASSES_PER_STEP = 2.5  # a probe has no weights' gradients, and a step also has its forward pass
_OTHER_PASSES = 3  # a snapshot's own forward pass, batch and energies


def within_budget(settings: DiagnosticsSettings, steps: float) -> DiagnosticsSettings:
    """Fewer snapshots, and then fewer probes, for a short run.

    The cost is counted and not timed, so that a run measures the same on any machine.
    """
    if settings.budget is None:
        return settings
    passes = settings.budget * steps * _PASSES_PER_STEP
    snapshots = int(passes / (settings.probes + _OTHER_PASSES)) - 1  # one is after epoch 1
    probes = min(settings.probes, max(int(passes / 2) - _OTHER_PASSES, 2))
    return replace(settings, snapshots=min(settings.snapshots, max(snapshots, 1)), probes=probes)


class Diagnostics(Callback):
    """Measures one fixed sample of validation graphs, after the first epoch and the last too."""

    def setup(self, trainer: Trainer, learner: Learner, stage: str) -> None:  # type: ignore[override]
        experiment, store, devices = learner.experiment, learner.store, trainer.world_size
        # No more than a batch, which is known to fit in memory.
        graphs = min(
            experiment.diagnostics.graphs, max(experiment.dataset.batch_size // devices, 1)
        )
        self.ids = store.sample("val", graphs)
        self.epochs, limit = experiment.trainer.max_epochs, experiment.trainer.limit_train_batches
        per_step = min(experiment.dataset.batch_size, len(store.split("train")))
        steps = math.ceil(len(store.split("train")) / per_step)
        steps = min(steps, limit) if isinstance(limit, int) else math.ceil(steps * limit)
        self.settings = within_budget(experiment.diagnostics, steps * self.epochs)

    def on_train_epoch_end(self, trainer: Trainer, learner: Learner) -> None:  # type: ignore[override]
        epoch, interval = len(learner.history), math.ceil(self.epochs / self.settings.snapshots)
        if trainer.is_global_zero and (epoch == 1 or epoch % interval == 0 or learner.is_complete):
            self._measure(learner, epoch)

    def _measure(self, learner: Learner, epoch: int) -> None:
        batch, sample = learner.store.batch(self.ids, learner.device, "val"), None
        with tracing(learner.model, batch, with_heads=self.settings.nodes > 0) as trace:
            if self.settings.nodes:  # these import SciPy
                from longhop.diagnostics.influence import measure_influence
                from longhop.diagnostics.measurements import summary_row
                from longhop.diagnostics.node_sample import NodeSample

                sample = NodeSample(
                    batch, learner.task.supervised_nodes(batch), self.settings.nodes
                )
                influence = measure_influence(trace, sample)
                learner.history.influence.append({"epoch": epoch, **summary_row(influence)})
            layers = diagnose_layers(trace, probes=self.settings.probes, sample=sample)
        learner.history.diagnostics += [{"epoch": epoch, **row} for row in layers]
