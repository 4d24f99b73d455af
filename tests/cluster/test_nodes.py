"""Ranks that are started apart."""

import subprocess
import sys

import pytest
from support.unruly import UNRULY, seen_by_job
from support.workspace import NUMBERED, TINY, finish

from longhop.training.evaluation import evaluate

SWEEP = f"{TINY} {UNRULY} {NUMBERED} +optimizer.fault=raise_on_rank_1,none seed=0,1"


def assert_two_failed_and_two_finished(workspace, seen, ranks):
    for job in 2, 3:
        assert seen[job] == seen[job][:1] * ranks
    assert sorted(f.status for f in workspace.folders()) == ["failed"] * 2 + ["finished"] * 2
    for folder in (folder for folder in workspace.folders() if folder.status == "finished"):
        result = folder.read_result()
        assert result["environment"]["devices"] == ranks
        assert evaluate(folder)["test"] == pytest.approx(result["test"], abs=1e-5)


def test_a_sweep_on_two_nodes_of_two_devices(namespace, workspace, unruly):
    nodes = namespace(), namespace()
    pair = f"link add wire netns {nodes[0][-1]} type veth peer name wire netns {nodes[1][-1]}"
    subprocess.run(["ip", *pair.split()], check=True)
    overrides = workspace.overrides(f"{SWEEP} trainer.devices=2 trainer.num_nodes=2")
    processes = []
    for rank, inside in enumerate(nodes):
        for command in f"address add 10.0.0.{rank + 1}/24 dev wire", "link set wire up":
            subprocess.run([*inside, "ip", *command.split()], check=True)
        variables = (
            f"NODE_RANK={rank} MASTER_ADDR=10.0.0.1 MASTER_PORT=29000 GLOO_SOCKET_IFNAME=wire"
        )
        command = [*inside, "env", *variables.split(), sys.executable, "-m", "longhop", "train"]
        processes.append(subprocess.Popen([*command, "-m", *overrides]))
    assert [finish(process).returncode for process in processes] == [1, 1]
    assert_two_failed_and_two_finished(workspace, seen_by_job(unruly), 4)


def test_a_sweep_under_torchrun(namespace, workspace, unruly):
    torchrun = "-m torch.distributed.run --nproc-per-node=2 --master-addr=127.0.0.1 -m longhop"
    command = [*namespace(), "env", "GLOO_SOCKET_IFNAME=lo", sys.executable, *torchrun.split()]
    overrides = workspace.overrides(f"{SWEEP} trainer.devices=2")
    assert finish(subprocess.Popen([*command, "train", "--multirun", *overrides])).returncode == 1
    assert_two_failed_and_two_finished(workspace, seen_by_job(unruly), 2)
