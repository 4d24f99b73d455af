"""The published figure of a config, where it is a preset and its data is the official one."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from longhop.reporting.comparison import Comparison
from longhop.reporting.runs import Run, settings_of

# Of the official files that have no checksum of their own.
FINGERPRINTS = {
    "cora": "41de4f792bd835f6",
    "citeseer": "691ade640bcb44b9",
    "texas": "7c18729a30335e02",
    "wisconsin": "a0184c9e7203d3c0",
    "cornell": "764fba9663fd2ded",
}

# A preset's first comment and its resolved config, for those that a run may be of.
Presets = Callable[[Run], list[tuple[str, Mapping[str, Any]]]]


def figure_of(comment: str) -> tuple[str, str] | None:
    """The first comment of a preset is `<source>: <metric> <figure>` if it has one."""
    found = re.fullmatch(r"(.+): [\w ]+? (-?\d+\.\d+)(\W.*)?", comment)
    return None if found is None else (found[2], found[1] + (found[3] or ""))


def add_published(comparison: Comparison, presets: Presets, vouched: Collection[str]) -> None:
    name = comparison.result["dataset"]
    for group in comparison.groups:
        for comment, preset in presets(group.first):
            if (figure := figure_of(comment)) is None or not _is_of(group.first, preset):
                continue
            if is_official(group.first, vouched):
                group.published = figure
            else:
                note = (
                    f"Published figures are left out, as these files are not known to be the "
                    f"official ones. If they are, add --official {name}."
                )
                comparison.notes += [] if note in comparison.notes else [note]


def _is_of(run: Run, preset: Mapping[str, Any]) -> bool:
    ours, theirs = ({**config["dataset"], "fold": None} for config in (run.config, preset))
    return ours == theirs and run.settings == settings_of(preset)


def is_official(run: Run, vouched: Collection[str]) -> bool:
    """Generated data is, and so are files that passed their checksums."""
    dataset = run.config["dataset"]
    checksums = [file.get("md5") for file in dataset.get("files", {}).values()]
    is_checked = "property" in dataset or (bool(checksums) and all(checksums))
    is_checked |= run.result["dataset"] in vouched
    return is_checked or run.result["data"]["fingerprint"][:16] == FINGERPRINTS.get(dataset["name"])
