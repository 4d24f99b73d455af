"""Every option in the config tree, found by listing it."""

import math
from importlib.resources import files

import pytest
import torch
from omegaconf import OmegaConf
from support.workspace import DATASETS, MODELS, PRESETS, compose

from longhop.cli.list import GROUPS, options
from longhop.run_folder import HARDWARE
from longhop.training.checkpoints import read_checkpoint
from longhop.training.experiment import Experiment

# The models take turns at the data sets. These stand for each kind of input and target.
KINDS = ["sssp", "peptides_func", "pascalvoc_sp", "texas", "pcqm_contact"]
MEETINGS = [
    (model, dataset)
    for m, model in enumerate(MODELS)
    for d, dataset in enumerate(DATASETS)
    if (m + d) % len(DATASETS) == 0 or dataset in KINDS[m % 2 :: 2]
]


@pytest.mark.slow
@pytest.mark.parametrize(("model", "dataset"), MEETINGS)
def test_every_model_trains_on_every_kind_of_data(workspace, model, dataset):
    choice = f"{model} dataset={dataset} trainer.max_epochs=1 trainer.limit_train_batches=1"
    choice += " model.num_layers=2 model.width=16"
    folder = workspace.train(choice)
    result, checkpoint = folder.read_result(), read_checkpoint(folder.last_checkpoint)
    assert result["status"] == "finished"
    assert math.isfinite(result["test"])
    experiment = workspace.experiment(choice)
    initial = dict(experiment.model(experiment.load_store().schema).named_parameters())
    trainable = sum(p.requires_grad for p in initial.values())
    assert len(checkpoint["optimizer_states"][0]["state"]) == trainable  # all have gradients
    assert any(
        not torch.equal(p, checkpoint["state_dict"][f"model.{n}"]) for n, p in initial.items()
    )


@pytest.mark.slow
@pytest.mark.parametrize("preset", PRESETS)
def test_a_group_on_the_command_line_replaces_the_presets_choice(preset):
    """Nothing but the schedule is set inline. The presets take turns at showing what follows."""
    inline = OmegaConf.load(files("longhop.configs") / "experiment" / f"{preset}.yaml")
    assert set(inline) == {"defaults", "trainer"}
    original = compose(f"experiment={preset}")
    groups = sorted(group for group in GROUPS if group != "experiment" and "/" not in group)
    for group in groups[PRESETS.index(preset) % 4 :: 4]:
        names = list(options(group))
        choice = f"{group}={names[PRESETS.index(preset) // 4 % len(names)]}"
        config, expected = compose(f"experiment={preset}", choice), compose(choice)[group]
        if group == "trainer":  # an option picks the hardware; the schedule stays the preset's
            expected = original[group] | {key: expected[key] for key in HARDWARE}
        assert config == original | {group: expected}
        assert Experiment(config).model_label


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_is_named_after_its_data_set_and_model(preset):
    experiment = Experiment(compose(f"experiment={preset}"))
    wrapper = experiment.model_label.partition("_")[0]
    label = wrapper if wrapper in ("gps", "neuralwalker") else experiment.model_label
    assert preset.startswith(tuple(f"{experiment.dataset.name}/{n}" for n in (label, "best")))


@pytest.mark.parametrize("group", GROUPS)
def test_every_option_is_described(group):
    assert all(options(group).values())


@pytest.mark.parametrize("preset", [preset for preset in PRESETS if "/amp_" in preset])
def test_a_depth_on_the_command_line_replaces_the_presets(preset):
    names = list(options("model/depth"))
    for name in names[PRESETS.index(preset) % 2 :: 2]:
        chosen, expected = (
            compose(choice, f"model/depth={name}")
            for choice in (f"experiment={preset}", "model=amp")
        )
        assert chosen["model"]["depth"] == expected["model"]["depth"]
