"""Save a W&B workspace that compares configs, each averaged over its seeds and folds.

It needs `pip install wandb-workspaces`, and `wandb login`.
"""

import argparse

import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as views

from longhop.reporting.curves import CHARTS

_BY_LAYER = [name for name, chart in CHARTS.items() if chart.x == "layer"]


def workspace(entity: str, project: str, dataset: str | None = None) -> views.Workspace:
    def line(name: str, key: str) -> panels.LinePlot:
        title, x, log = CHARTS[name]
        return panels.LinePlot(title=title, x=x, y=[key], log_y=log)

    sections = {
        "Scores": [
            panels.BarPlot(title=f"{split}, at the best validation epoch", metrics=[split])
            for split in ("best_val", "test")
        ],
        "Training": [line(name, name) for name in ("val", "train_loss")],
        "Layers": [line(name, f"by_layer/{name}") for name in _BY_LAYER],
    }
    return views.Workspace(
        entity=entity,
        project=project,
        name=f"longhop: {dataset or 'all runs'}",
        sections=[views.Section(name=n, panels=p, is_open=True) for n, p in sections.items()],
        runset_settings=views.RunsetSettings(
            groupby=[views.Metric("Group")],
            filters=[views.Config("dataset_label") == dataset] if dataset else [],
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entity")
    parser.add_argument("--project", default="longhop")
    parser.add_argument("--dataset", help="show only its runs, whose scores can be compared")
    print(workspace(**vars(parser.parse_args())).save().url)


if __name__ == "__main__":
    main()
