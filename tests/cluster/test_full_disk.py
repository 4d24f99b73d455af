"""A real file system that fills up at each point of a run in turn."""

import itertools
import subprocess
from dataclasses import replace

import pytest
from support.outcome import assert_readable, assert_same_outcome
from support.workspace import TINY

from longhop.errors import UserError

CHOICE = f"{TINY} model.dropout=0.2 encoding=rwse encoding.rwse.width=2 trainer.max_epochs=3"


@pytest.fixture
def disk(tmp_path):
    (path := tmp_path / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "none", path], check=True)
    yield path
    subprocess.run(["umount", "--lazy", path], check=True)


def resize(disk, size):
    subprocess.run(["mount", "-o", f"remount,size={size}", disk], check=True)


def leave_free(disk, pages):
    used = int(subprocess.check_output(["df", "--output=used", "-B1", disk]).split()[1])
    resize(disk, used + 4096 * pages)


def test_every_file_stays_readable_and_the_run_goes_on_when_there_is_room(workspace, disk):
    unbroken = workspace.train(CHOICE)
    for pages in itertools.count(1):
        root = disk / str(pages)
        small = replace(workspace, cache_dir=root / "cache", output_dir=root / "outputs")
        leave_free(disk, pages)
        try:
            small.train(CHOICE)
            break
        except (OSError, UserError) as error:
            message = str(error)
        assert "No space left" in message
        assert_readable(root)
        resize(disk, "100m")
        assert_same_outcome(small.train(CHOICE), unbroken)
    assert pages > 15


def test_a_sweep_says_so(workspace, disk):
    small = replace(workspace, output_dir=disk)
    leave_free(disk, 6)
    done = small.command(f"{CHOICE} seed=0,1", "-m")
    assert (done.returncode, "No space left" in done.stderr) == (1, True)
    assert_readable(disk)
    resize(disk, "100m")
    assert small.command(f"{CHOICE} seed=0,1", "-m").returncode == 0
