"""Doing a job, or one rank's part of it, in this process."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from longhop import signals
from longhop.allocator import exempt_from_collection, keep_freed_memory
from longhop.errors import CodeChangedError, UserError
from longhop.job_record import JobRecord
from longhop.run_folder import RunFolder


def train(config: dict[str, Any], record: JobRecord | None = None) -> None:
    import torch

    from longhop.training.experiment import Experiment

    experiment = Experiment(config)

    from longhop.training.run import Run  # after the config is checked: Lightning is slow to import

    exempt_from_collection()
    run = Run(experiment)
    if record:
        record.update(folder=run.folder.path)
    keep_freed_memory()
    try:
        run.complete(_draw)
    except torch.OutOfMemoryError as error:
        raise UserError("The GPU is out of memory. Lower dataset.batch_size.") from error
    if run.trainer.is_global_zero:
        _show_scores(run.folder)


@contextmanager
def failure_noted(record: JobRecord) -> Iterator[None]:
    try:
        yield
    except CodeChangedError as error:  # the run itself is as sound as it was
        record.update(error=str(error))
        raise
    except Exception as error:
        if not signals.received:
            kind = "" if isinstance(error, UserError | OSError) else f"{type(error).__name__}: "
            record.fail(f"{kind}{error}", traceback.format_exc())
        raise


def _draw(folder: RunFolder) -> None:
    from longhop.reporting.figures import draw_run

    draw_run(folder)


def _show_scores(folder: RunFolder) -> None:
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
