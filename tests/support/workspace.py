"""Composing configs and running commands on small data."""

import copy
import json
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path

import hydra
from omegaconf import OmegaConf

from longhop.cli.list import options
from longhop.run_folder import RunFolder
from longhop.training.experiment import Experiment
from longhop.training.run import Run

# Found from the config tree, so that a new option is tested without being named here.
ATTENTIONS = list(options("model/attention"))
BACKBONES = [name for name in options("model/backbone") if name != "none"]
DATASETS = list(options("dataset"))
ENCODINGS = list(options("encoding"))
SEQUENCES = list(options("model/sequence"))
PRESETS = list(options("experiment"))
_WHOLE = *BACKBONES, "sgc"
MODELS = [
    f"model={model}" if model in _WHOLE else f"model={model} model/backbone={backbone}"
    for model in options("model")
    for backbone in ([model] if model in _WHOLE else BACKBONES)
    if model != "plain"
]
MODELS += [f"model=amp model.block=nba model/backbone={backbone}" for backbone in BACKBONES]
MODELS += [f"model=gps model/backbone=none model/attention={a}" for a in ATTENTIONS if a != "none"]
MODELS += ["model=gps model/attention=none", "model=amp model.block=gps"]
MODELS += ["model=neuralwalker model/backbone=none model/attention=performer"]
# The backbones take turns at the sequence layers.
_sequences = cycle(SEQUENCES)
MODELS = [
    f"{m} model/sequence={next(_sequences)} model.walks.length=7" if "walker" in m else m
    for m in MODELS
]

TINY = "model.num_layers=2 model.width=8 dataset.batch_size=4 diagnostics=none trainer.max_epochs=2"
NUMBERED = "+hydra.job.env_set.JOB=${hydra:job.num}"

_OWN_INPUTS = "dataset.path", "dataset.edges", "dataset.ogb", "dataset.source._target_"
_SMALL = {
    "Smiles": "dataset.path='OWN/molecules.csv'",
    "UserGraphs": "dataset.path='OWN/tables' dataset.targets=[force]",
    "PyGDataset": "dataset.source._target_=torch_geometric.datasets.FakeDataset "
    "+dataset.source.num_graphs=20 +dataset.source.avg_num_nodes=8 +dataset.source.num_classes=3",
    "PCQM4Mv2": "dataset.validation_size=3",
    "RingTransfer": "dataset.train.graphs=10",
    "TreeNeighborsMatch": "dataset.graphs=20",
}


def compose(*overrides):
    return copy.deepcopy(_compose(*overrides))


@cache
def _compose(*overrides):
    with hydra.initialize_config_module("longhop.configs", version_base="1.3"):
        return OmegaConf.to_container(hydra.compose("config", list(overrides)), resolve=True)


@dataclass
class Workspace:
    data_dir: Path
    cache_dir: Path
    output_dir: Path

    def overrides(self, text):
        """Those of `text`, after the ones that point at this workspace and shrink the data.

        ␣ stands for a space inside a setting.
        """
        chosen = [part.replace("␣", " ") for part in text.split()]
        groups = [o for o in chosen if o.partition("=")[0] in ("dataset", "experiment")]
        dataset = compose(*groups)["dataset"]
        small = [
            f"dataset.files.{k}.md5=null" for k, f in dataset.get("files", {}).items() if "md5" in f
        ]
        if "property" in dataset:
            for split, count in ("train", 12), ("val", 5), ("test", 7):
                small += [f"dataset.{split}.nodes=[8]", f"dataset.{split}.graphs_per_size={count}"]
        elif not any(o.startswith(_OWN_INPUTS) for o in chosen):
            small += _SMALL.get(dataset["_target_"].rpartition(".")[2], "").split()
            small = [setting.replace("OWN", str(self.data_dir / "own")) for setting in small]
        paths = [f"{key}='{path}'" for key, path in vars(self).items()]
        return [*paths, "name=test", "trainer.accelerator=cpu", *small, *chosen]

    def experiment(self, text=""):
        return Experiment(compose(*self.overrides(text)))

    def train(self, text=""):
        run = Run(self.experiment(text))
        run.complete()
        return run.folder

    def start(self, text, *flags):
        return start("train", *flags, *self.overrides(text))

    def command(self, text, *flags):
        return finish(self.start(text, *flags))

    def folders(self):
        return [RunFolder(path.parent) for path in sorted(self.output_dir.rglob("result.json"))]

    def results(self):
        return [json.loads(folder.result.read_text()) for folder in self.folders()]


def start(*arguments, **options):
    command = [sys.executable, "-m", "longhop", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **pipes, **options)


def finish(process):
    try:
        output = process.communicate(timeout=300)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, *output)


def longhop(*arguments, **options):
    return finish(start(*arguments, **options))
