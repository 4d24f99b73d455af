"""With the same weights, whole networks equal PyG's layers in float64, gradients included."""

import pytest
from support.graphs import AWKWARD
from support.oracle import assert_same_network, assert_same_on_graphs
from support.workspace import PRESETS, compose

VARIANTS = [
    "model=gcn",
    "model=gcn model.norm=layer model.residual=false model.head.pooling=max",
    "model=gcn model.backbone.use_edges=true model.feed_forward=true model.activation=relu",
    "model=gin model.backbone.epsilon=0.3 model.head.pooling=all model.head.kind=halving",
    "model=gin model.backbone.use_edges=false model.backbone.mlp_layers=1 model.norm=none",
    "model=gin model.backbone.learn_epsilon=true model.backbone.epsilon=-0.2",
    "model=gatedgcn encoding=rwse",
    "model=gatedgcn model.residual=false model.norm=none model.activation=tanh",
    "model=gin model.residual=false",
    "model=adgn",
    "model=adgn model.backbone.aggregation=gcn model.backbone.gamma=1 model.share_weights=true",
    "model=gat model.layout=act_norm",
    "model=gat model.backbone.heads=3 model.backbone.negative_slope=0.1",
    "model=sage model.layout=pre_norm model.norm=layer model.head.norm=layer",
    "model=plain model/backbone=pyg",
    "model=pna",
    "model=pna model.backbone.aggregators=[sum,max] model.backbone.scalers=[attenuation]",
]


@pytest.mark.parametrize("features", ["categories", "values", "mixed", "none"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_on_awkward_graphs(variant, features):
    level = "node" if features == "values" else "graph"
    assert_same_on_graphs(variant, AWKWARD.values(), features, level)


@pytest.mark.parametrize("preset", PRESETS)
def test_presets_equal_the_benchmark_baseline(workspace, preset):
    shorter = "model.walks.length=20" if "walker" in preset else ""
    choice = f"experiment={preset} model.num_layers=3 {shorter}"
    config = compose(f"experiment={preset}")
    if "features" in (config["model"].get("attention") or ()):
        choice += " model/attention=transformer"  # the baseline has no Performer
    if "heat_kernel" in config["encoding"]:
        choice += " encoding=lappe"  # nor other encodings than this and RWSE
    experiment = workspace.experiment(choice)
    assert_same_network(experiment, experiment.load_store(), training=False)
