"""longhop list"""

import argparse
import signal
from importlib.resources import files
from pathlib import Path

GROUPS = (
    "model", "model/backbone", "model/attention", "model/depth", "model/sequence", "encoding",
    "dataset", "experiment", "objective", "optimizer", "scheduler", "trainer", "logger",
    "diagnostics", "hydra/launcher", "hydra/sweeper",
)  # fmt: skip


def options(group: str) -> dict[str, str]:
    """A group's options, each with the first comment of its file."""
    folder = Path(str(files("longhop.configs"))) / group
    found = {}
    for path in sorted(folder.glob("*/*.yaml" if group == "experiment" else "*.yaml")):
        lines = path.read_text(encoding="utf-8").splitlines()
        comments = (line[2:] for line in lines if line.startswith("# ") and "@package" not in line)
        found[path.relative_to(folder).with_suffix("").as_posix()] = next(comments, "")
    return found


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="longhop list", description="Show the options of each config group."
    )
    parser.add_argument("group", nargs="?", choices=GROUPS, help="show only this group")
    chosen = parser.parse_args(arguments).group
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # for `longhop list | head`
    for group in [chosen] if chosen else GROUPS:
        print(f"{group}=")
        for name, description in options(group).items():
            print(f"  {name:<30}{description}")
