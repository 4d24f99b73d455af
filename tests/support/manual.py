"""The manual's code blocks, and following them on small data."""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import torch

from longhop.cli.hydra_app import compose_each
from longhop.training.experiment import Experiment
from support.own_files import data_list, graph_tables, molecule_table, write_tables
from support.workspace import Workspace, longhop

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

_BRIEF = [
    "trainer.max_epochs=1",
    *(f"trainer.limit_{s}_batches=1" for s in ("train", "val", "test")),
]
# Their configs are checked. tests/cluster submits to Slurm, and tests/data serves downloads.
_NEEDS_A_HOST = "hydra/launcher=slurm", "TUDataset", "dataset.ogb="


def blocks(page):
    """The language and the text of each, after those that are files."""
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    return sorted(found, key=lambda block: file_of(block[1]) is None)


def file_of(text):
    """A block that starts with a comment of a file's name is that file."""
    return (found := re.match(r"# (\S+\.(py|yaml))\n", text)) and found[1]


def commands(text):
    lines = (shlex.split(line, comments=True) for line in text.replace("\\\n", " ").splitlines())
    return list(filter(None, lines))


def _maker_of(name):
    shell = (text for page in PAGES for language, text in blocks(page) if language == "bash")
    return next(words for text in shell for words in commands(text) if f"name={name}" in words)


def _narrowed(setting):
    """A sweep keeps two seeds or models, and the last of other values."""
    key, _, value = setting.partition("=")
    if "," not in value or re.search(r"[\[(]", value):
        return re.sub(r"=range\(\d+\)", "=0", setting)
    values = value.split(",")
    return f"{key}={','.join(values[:2] if key in ('seed', 'model') else values[-1:])}"


@dataclass
class Reader:
    """Someone with the files that the manual speaks of, in the current folder."""

    workspace: Workspace

    def __post_init__(self):
        molecule_table().to_csv("my.csv", index=False)
        molecule_table(5)[["name", "smiles"]].to_csv("new.csv", index=False)
        tables = graph_tables()
        del tables["links"]
        write_tables(Path("new_tables"), tables)
        tables["graphs"] = tables["graphs"].rename(columns={"energy": "label"})
        write_tables(Path("my_tables"), tables)
        torch.save(data_list(), "my_graphs.pt")
        torch.save(data_list(3), "new_graphs.pt")

    def make_runs(self, text):
        """Those that `text` reads, by the manual's own commands."""
        for name in re.findall(r"outputs/(\w+)", text):
            if not Path("outputs", name).exists():
                self.type(_maker_of(name))

    def type(self, words):
        environment = os.environ.copy()
        while "=" in words[0]:
            environment |= dict([words[0].split("=")])
            words = words[1:]
        program, *arguments = words
        if program == "make":
            self._make(arguments)
        elif program == "longhop":
            arguments = [self._run_folder(each) for each in arguments]
            if arguments[0] in ("train", "prepare"):
                self._check_every_job(arguments)
                if any(mark in each for mark in _NEEDS_A_HOST for each in arguments):
                    return
                arguments = self._shrunk(arguments)
            done = longhop(*arguments, env=environment)
            assert done.returncode == 0, f"{shlex.join(words)}\n{done.stdout}{done.stderr}"
        else:
            assert program == "source", f"The manual's test does not know {program}."

    def _make(self, arguments):
        """CI makes the other targets itself, or they have tests of their own."""
        recipe = subprocess.check_output(["make", "-snC", ROOT, *arguments], text=True)
        for program, *words in commands(recipe):
            if program.endswith("bin/longhop"):
                self.type(["longhop", *words])

    def _run_folder(self, argument):
        path = argument.replace("RUN_DIR", "outputs/study/*/seed0").replace("1a2b3c4d", "*")
        self.make_runs(path)
        return argument if path == argument else str(min(Path().glob(path)))

    def _check_every_job(self, arguments):
        if "--config-dir" not in arguments and not any("interval(" in each for each in arguments):
            settings = [each for each in arguments if "=" in each and not each.startswith("hydra")]
            for config in compose_each([re.sub(r"=range\(\d+\)", "=0", s) for s in settings]):
                Experiment(config)

    def _shrunk(self, arguments):
        flags = [each for each in arguments if "=" not in each]
        settings = [_narrowed(each) for each in arguments if "=" in each]
        if any(each.startswith("hydra.sweeper.trials=") for each in settings):
            settings.append("hydra.sweeper.trials=2")
        if "--config-dir" not in flags:
            settings = self.workspace.overrides(" ".join(settings))
        return [*flags, *settings, *_BRIEF]
