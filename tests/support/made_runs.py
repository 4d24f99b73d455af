"""Run folders with chosen scores, made without training."""

import json

import yaml

from longhop.files import value_digest
from support.workspace import compose


def write_run(
    study, choice="", *, seed=0, fold=None, val=1.0, test=1.0, epochs=3, layers=3, **result
):
    config = compose(*choice.split())
    config["overrides"] = choice.split()
    config["seed"], config["dataset"]["fold"] = seed, fold
    model = result.pop("model", config["model"]["name"])
    path = (
        study
        / f"set-{value_digest([choice, model, result.get('data')])[:8]}"
        / f"seed{seed}{f'-fold{fold}' * (fold is not None)}"
    )
    path.mkdir(parents=True)
    fields = {
        "format_version": 1, "status": "finished", "dataset": config["dataset"]["name"],
        "model": model, "seed": seed, "fold": fold, "metric": "log10_mse", "val": val, "test": test,
        "higher_is_better": False, "best_epoch": epochs, "epochs": epochs, "num_parameters": 1234,
        "train_seconds": [2.0] * epochs, "data": {"fingerprint": "f" * 64}, "code_digest": "c" * 64,
    }  # fmt: skip
    (path / "result.json").write_text(json.dumps(fields | result))
    (path / "config.yaml").write_text(yaml.dump(config, Dumper=yaml.CSafeDumper))
    rows = "".join(f"{e},0.001,{1 / e},{(val or 0) + 1 / e},2.0\n" for e in range(1, epochs + 1))
    (path / "metrics.csv").write_text(f"epoch,lr,train_loss,val,train_seconds\n{rows}")
    rows = "".join(
        f"{e},{k},{0.01**k},1,{k + 1},0\n" for e in (1, epochs) for k in range(layers + 1)
    )
    header = "epoch,layer,energy,normalised_energy,sensitivity,sensitivity_error"
    (path / "diagnostics.csv").write_text(f"{header}\n{rows}")
    return path
