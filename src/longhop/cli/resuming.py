"""What an interrupted command does on its way out."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from longhop import ranks, signals, slurm
from longhop.cli.hydra_app import sets_name
from longhop.errors import typed
from longhop.launching.job import Job


def repeat_command(job: Job) -> str:
    """The command that is running, with the name that it was given."""
    arguments = sys.argv[1:]
    name = "" if sets_name(arguments) else " " + typed("name", str(job.config["name"]))
    return shlex.join(["longhop", "train", *arguments]) + name


@contextmanager
def resumable(job: Job) -> Iterator[None]:
    with slurm.requeued_if_out_of_time(job.study):
        try:
            yield
        finally:
            if signals.received:
                if ranks.is_first():
                    text = "\nInterrupted. To resume after the last saved epoch:\n "
                    print(text, repeat_command(job), file=sys.stderr)
                raise signals.Interrupted
