"""Where a process stands among those that share a run, by its environment."""

import os
import socket
from collections.abc import Mapping

from longhop.errors import UserError


def is_slurm_task() -> bool:
    """One of several that srun started. Beside the shell of `srun --pty`, the others have ended."""
    tasks = int(os.environ.get("SLURM_STEP_NUM_TASKS", 1))  # SLURM_NTASKS is set without srun too
    return tasks > 1 and "SLURM_PTY_PORT" not in os.environ


def is_rank() -> bool:
    """Whether the other processes of this machine have been started already."""
    return "LOCAL_RANK" in os.environ or is_slurm_task()


def is_first() -> bool:
    names = "NODE_RANK", "RANK", "LOCAL_RANK", "SLURM_PROCID"
    return all(os.environ.get(name, "0") == "0" for name in names)


def meeting(variables: Mapping[str, str]) -> str:
    """What the ranks of one attempt at a job have in common, if there are several."""
    if is_slurm_task():
        return f"step {variables['SLURM_JOB_ID']}.{variables.get('SLURM_STEP_ID')}"
    return f"port {variables.get('MASTER_PORT')}" if "LOCAL_RANK" in variables else ""


def check_nodes(nodes: int) -> None:
    has_address = os.environ.keys() >= {"NODE_RANK", "MASTER_ADDR", "MASTER_PORT"}
    if nodes > 1 and not (is_rank() or has_address):
        raise UserError(
            f"trainer.num_nodes={nodes} needs hydra/launcher=slurm, srun or torchrun; or else this "
            "command on each node, with NODE_RANK, MASTER_ADDR and MASTER_PORT set."
        )


def of_new_ranks(count: int, nodes: int, job_number: int) -> list[dict[str, str]]:
    """The variables of each process that this machine must start for a job."""
    if is_rank() or count == nodes == 1:
        return [meeting_point(job_number)]
    if nodes == 1:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        shared = {"NODE_RANK": "0", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}
    else:
        shared = meeting_point(job_number)
    return [shared | {"LOCAL_RANK": str(rank)} for rank in range(count)]


def meeting_point(job_number: int) -> dict[str, str]:
    """A port for each job of a sweep, or a quick rank would join the job before."""
    if job_number and "MASTER_PORT" in os.environ:
        port = int(os.environ["MASTER_PORT"]) + job_number
    elif job_number and is_slurm_task():
        port = 15_000 + (int(os.environ["SLURM_JOB_ID"]) + 101 * job_number) % 10_000
    else:
        return {}
    return {"MASTER_PORT": str(port), "TORCHELASTIC_USE_AGENT_STORE": "False"}
