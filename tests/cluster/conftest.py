"""Tests that need root: for Slurm's daemons, network namespaces and a small file system."""

import os
import subprocess

import pytest
from support.one_node_slurm import running_slurm


@pytest.fixture(scope="session", autouse=True)
def _is_root():
    if os.geteuid():
        pytest.fail("These tests must run as root.", pytrace=False)


@pytest.fixture(scope="session")
def namespace():
    """Makes network namespaces that reach nothing, and returns the prefix of a command in one."""
    made = []

    def make():
        made.append(name := f"longhop{os.getpid()}x{len(made)}")
        subprocess.run(["ip", "netns", "add", name], check=True)
        subprocess.run(["ip", "-n", name, "link", "set", "lo", "up"], check=True)
        return ["ip", "netns", "exec", name]

    yield make
    for name in made:
        subprocess.run(["ip", "netns", "delete", name], check=True)


@pytest.fixture(scope="session")
def _daemons(namespace):
    with running_slurm(namespace()) as slurm:
        yield slurm


@pytest.fixture
def slurm(_daemons):
    yield _daemons
    _daemons.run("scancel", "--user=root")
    _daemons.wait_until_idle()
