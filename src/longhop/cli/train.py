"""longhop train"""

import shlex
import sys
import traceback
from functools import partial
from typing import TYPE_CHECKING, Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode

from longhop import signals
from longhop.cli.allocator import exempt_from_collection, keep_freed_memory, use_huge_pages
from longhop.cli.hydra_app import run_jobs, sets_name
from longhop.errors import CodeChangedError, UserError

if TYPE_CHECKING:
    from longhop.run_folder import RunFolder


class _JobFailedError(Exception):
    """Already reported. Hydra goes on with a sweep's other jobs, and raises it at the end."""


def main(arguments: list[str]) -> None:
    use_huge_pages()
    try:
        run_jobs("train", arguments, partial(_job, arguments))
    except _JobFailedError:
        sys.exit(1)


def _job(arguments: list[str], config: dict[str, Any]) -> float | None:
    try:
        return _train(config)
    except BaseException as error:
        if signals.received:
            name = [] if sets_name(arguments) else [f"name={config['name']}"]
            command = shlex.join(["longhop", "train", *arguments, *name])
            print(
                f"\nInterrupted. To resume after the last saved epoch:\n  {command}",
                file=sys.stderr,
            )
            raise signals.Interrupted from error
        if isinstance(error, UserError | OSError):
            print(f"Error: {error}", file=sys.stderr)
        elif isinstance(error, Exception):
            traceback.print_exc()
        else:
            raise
        if isinstance(error, CodeChangedError) or not _in_sweep():
            sys.exit(1)
        raise _JobFailedError from error


def _in_sweep() -> bool:
    return HydraConfig.get().mode == RunMode.MULTIRUN


def _train(config: dict[str, Any]) -> float | None:
    """Returns the validation score, which is what a Hydra sweeper optimises."""
    import torch

    from longhop.training.experiment import Experiment

    experiment = Experiment(config)

    from longhop.training.run import Run  # after the config is checked: Lightning is slow to import

    exempt_from_collection()
    run = Run(experiment)
    if run.trainer.world_size > 1 and _in_sweep():
        raise UserError("A sweep trains on one device. Leave out -m, or set trainer.devices=1.")
    keep_freed_memory()
    try:
        run.complete(_draw)
    except torch.OutOfMemoryError as error:
        raise UserError("The GPU is out of memory. Lower dataset.batch_size.") from error
    finally:
        if signals.received:
            run.stop_other_ranks(signals.received)
    return _report(run.folder) if run.trainer.is_global_zero else None


def _draw(folder: "RunFolder") -> None:
    from longhop.reporting.figures import draw_run

    draw_run(folder)


def _report(folder: "RunFolder") -> float:
    result = folder.read_result()
    assert result is not None
    print(
        f"{result['model']} on {result['dataset']}, {result['num_parameters']:,} parameters, "
        f"best epoch {result['best_epoch']} of {result['epochs']}\n"
        f"  val  {result['metric']} {result['val']:.4f}\n"
        f"  test {result['metric']} {result['test']:.4f}"
    )
    if folder.figure.exists():
        print(f"Diagnostics: {folder.figure}")
    if folder.depth_figure.exists():
        print(f"Depth:       {folder.depth_figure}")
    print(f"Run folder:  {folder.path}", flush=True)
    return result["val"]
