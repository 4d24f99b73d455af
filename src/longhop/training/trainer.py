"""Lightning's trainer, left with the loop, the devices and the precision."""

import atexit
import logging
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from lightning import Callback, Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)

from longhop import ranks, signals
from longhop.errors import UserError
from longhop.training.checkpoint_io import AtomicCheckpointIO
from longhop.training.experiment import Experiment


def make_trainer(experiment: Experiment, root: Path, callbacks: Sequence[Callback] = ()) -> Trainer:
    for library in "lightning.pytorch", "lightning.fabric":
        logging.getLogger(library).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", ".*LeafSpec")  # between Lightning and torch
    warnings.filterwarnings("ignore", "The `srun` command is available")
    warnings.filterwarnings("ignore", "Grad strides do not match")  # of dimensions of size one
    settings, has_gpu = experiment.trainer, torch.cuda.is_available()
    if settings.accelerator in ("gpu", "cuda") and not has_gpu:
        raise UserError("torch finds no CUDA GPU here. Use trainer=cpu, or a CUDA build of torch.")
    on_gpu = has_gpu and settings.accelerator != "cpu"
    is_shared = ranks.is_rank() and not settings.devices == settings.num_nodes == 1
    if settings.cuda_graphs and not on_gpu:
        raise UserError("trainer.cuda_graphs needs a GPU.")
    if is_shared and (settings.compile or settings.cuda_graphs):
        raise UserError("trainer.compile and trainer.cuda_graphs need one device for each run.")
    unused = str(experiment.has_foreign_parts).lower()
    try:
        cluster = _cluster() if is_shared else LightningEnvironment()
        trainer = Trainer(
            accelerator="cuda" if on_gpu else "cpu",
            strategy=f"ddp_find_unused_parameters_{unused}" if is_shared else "auto",
            devices=settings.devices,
            num_nodes=settings.num_nodes,
            precision=settings.precision,
            max_epochs=settings.max_epochs,
            default_root_dir=root,
            callbacks=list(callbacks),
            plugins=[AtomicCheckpointIO(), cluster],
            logger=False,
            enable_checkpointing=False,
            enable_model_summary=False,
            enable_progress_bar=False,
            num_sanity_val_steps=0,
            use_distributed_sampler=False,
            inference_mode=False,  # `ops.lookup` needs tensors that count their changes
        )
        cluster.validate_settings(trainer.num_devices, trainer.num_nodes)
    except (MisconfigurationException, RuntimeError, TypeError, ValueError) as error:
        raise UserError(f"The trainer's settings are not possible here: {error}") from error
    return trainer


def _cluster() -> ClusterEnvironment:
    if TorchElasticEnvironment.detect():
        return TorchElasticEnvironment()
    if "LOCAL_RANK" in os.environ:
        return LightningEnvironment()
    return SLURMEnvironment(auto_requeue=False)  # which is left to `longhop.slurm`


@contextmanager
def ranks_joined(trainer: Trainer) -> Iterator[None]:
    """Earlier than Lightning would join them, and until the first has written the result."""
    assert trainer.world_size == 1 or ranks.is_rank(), "`longhop.launching` starts the ranks"
    trainer.strategy.setup_environment()
    try:
        yield
    except BaseException:
        if trainer.world_size > 1 and trainer.strategy.root_device.type == "cuda":
            # Ahead of Lightning's own hook, in which NCCL would wait for the other ranks.
            atexit.register(os._exit, 128 + signals.received if signals.received else 1)
        raise
    if torch.distributed.is_initialized():
        trainer.strategy.barrier()
        torch.distributed.destroy_process_group()
