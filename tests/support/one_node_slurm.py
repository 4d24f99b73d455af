"""A real Slurm of one node, in a network namespace with only a loopback device."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={root}/munge.socket,cred_expire=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
ReturnToService=2
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
GresTypes=gpu
StateSaveLocation={root}/state
SlurmdSpoolDir={root}/spool
SlurmctldPidFile={root}/slurmctld.pid
SlurmdPidFile={root}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
NodeName=absent NodeAddr=127.0.0.3 CPUs=8 RealMemory=4000 Gres=gpu:4 State=DOWN
PartitionName=main Nodes={host} Default=YES GraceTime=20
PartitionName=urgent Nodes={host} PriorityTier=2
PartitionName=gpu Nodes=absent
"""


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.2)
    return value


@dataclass
class Slurm:
    inside: list[str]
    config: Path

    def run(self, *command, check=True, **options):
        environment = os.environ | {"SLURM_CONF": str(self.config), "GLOO_SOCKET_IFNAME": "lo"}
        environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
        command = [*self.inside, *map(str, command)]
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=300, **options
        )
        assert not (check and done.returncode), done.stderr
        return done

    def wait_until_idle(self):
        wait_until(lambda: not self.run("squeue", "--noheader").stdout)

    def jobs(self, job_id):
        """Slurm's fields of each task of an array."""
        lines = self.run("scontrol", "--oneliner", "show", "job", job_id).stdout.splitlines()
        return [dict(re.findall(r"(\w+)=(\S*)", line)) for line in lines]


@contextmanager
def running_slurm(inside):
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        root.chmod(0o755)
        slurm = Slurm(inside, root / "slurm.conf")
        slurm.config.write_text(CONFIG.format(root=root, host=socket.gethostname().split(".")[0]))
        (root / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\nCgroupAutomount=no\n")
        (root / "munge.key").write_bytes(os.urandom(128))
        (root / "munge.key").chmod(0o600)
        slurm.run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")  # for address look-ups

        def start(*command):
            log = stack.enter_context((root / f"{command[0]}.out").open("w"))
            process = subprocess.Popen([*inside, *map(str, command)], stdout=log, stderr=log)
            stack.callback(process.wait, 60)
            stack.callback(process.terminate)

        files = [f"--{kind}-file={root}/munge.{kind}" for kind in ("key", "pid", "log", "seed")]
        start("munged", "--foreground", f"--socket={root}/munge.socket", *files)
        wait_until((root / "munge.socket").exists)
        start("slurmctld", "-D", "-f", slurm.config)
        start("slurmd", "-D", "-f", slurm.config)
        wait_until(lambda: "idle" in slurm.run("sinfo", "-p", "main", check=False).stdout, 60)
        yield slurm
