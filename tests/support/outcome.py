"""Comparing whole runs."""

import json

import torch
import yaml
from safetensors.torch import load_file

from longhop.run_folder import read_table
from longhop.training.checkpoints import read_checkpoint


def outcome(folder):
    """All that a run leaves, apart from its timings."""
    checkpoints = folder.last_checkpoint, folder.best_checkpoint
    return {
        "weights": [read_checkpoint(path)["state_dict"] for path in checkpoints],
        "metrics": [row | {"train_seconds": 0} for row in read_table(folder.metrics)],
        "test": folder.read_result()["test"],
    }


def assert_same_outcome(folder, expected):
    torch.testing.assert_close(outcome(folder), outcome(expected), rtol=0, atol=0)


def assert_readable(root):
    """Returns the kinds of file that it found."""
    readers = {
        ".ckpt": read_checkpoint,
        ".safetensors": load_file,
        ".csv": read_table,
        ".json": lambda path: json.loads(path.read_text()),
        ".yaml": lambda path: yaml.safe_load(path.read_text()),
    }
    paths = [path for path in root.rglob("*") if path.suffix in readers]
    for path in paths:
        assert readers[path.suffix](path), path
    return {path.suffix for path in paths}
