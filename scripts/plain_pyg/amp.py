"""AMP, transcribed from its formulas. The depth L stays at its first value."""

import math

import torch
from torch import Tensor, nn
from torch.distributions import Normal, Poisson
from torch_geometric.data import Data

from longhop.data.schema import Schema
from plain_pyg.gps import make_layer
from plain_pyg.inputs import Config
from plain_pyg.layers import Head
from plain_pyg.network import make_input, plain_loss


def mass(depths: Tensor, mean: Tensor, scale: Tensor | None) -> Tensor:
    """Of a folded normal, or without a scale of a Poisson."""
    if scale is None:
        return Poisson(mean).log_prob(depths).exp()
    normal = Normal(mean, scale)
    return (
        normal.cdf(depths + 1) - normal.cdf(-depths - 1) - normal.cdf(depths) + normal.cdf(-depths)
    )


class Component(nn.Module):
    def __init__(self, mean: float, scale: float | None) -> None:
        super().__init__()
        self.log_mean = nn.Parameter(torch.tensor(math.log(mean)))
        self.log_scale = scale and nn.Parameter(torch.tensor(math.log(scale - 0.5)))

    def forward(self, depths: Tensor) -> Tensor:
        scale = None if self.log_scale is None else 0.5 + self.log_scale.double().exp()
        return mass(depths, self.log_mean.double().exp(), scale)


class PlainAMP(nn.Module):
    def __init__(self, config: Config, schema: Schema, num_examples: int) -> None:
        super().__init__()
        self.config = model = config["model"]
        self.loss_name, self.n = config["dataset"]["loss"], num_examples
        parts = model["depth"].get("components", [{"position": 1, **model["depth"]}])
        parts = [Component(p["position"] * model["num_layers"], p.get("scale")) for p in parts]
        grid = torch.arange(1000.0).double()
        depth = max(int((part(grid).cumsum(0) >= 0.99).nonzero()[0]) for part in parts)
        self.register_buffer("depths", grid[1 : depth + 1])
        width = model["width"]
        layers = [make_layer(model, schema, last=k == depth - 2) for k in range(depth - 1)]
        self.input = make_input(config, schema, layers[0])
        self.layers = nn.ModuleList(layers)
        self.filters = nn.ModuleList(
            nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, width), nn.Sigmoid())
            for _ in layers
            if model["filter"] != "none"
        )
        self.heads = nn.ModuleList(
            Head(model["head"], self.input.head_width, schema.target) for _ in range(depth)
        )
        self.mixing = nn.ParameterList([torch.zeros(len(parts))] if len(parts) > 1 else [])
        self.components = nn.ModuleList(parts)

    def q(self) -> Tensor:
        weights = self.mixing[0].softmax(dim=0) if self.mixing else [1]
        q = sum(w * part(self.depths) for w, part in zip(weights, self.components, strict=True))
        return q / q.sum()

    def predictions(self, data: Data) -> list[Tensor]:
        x, edge_index, e = self.input(data)
        states = [x]
        for k, layer in enumerate(self.layers):
            z = states[0 if self.config["filter"] == "input" else -1]
            x, e = layer(x, edge_index, e, data.batch, self.filters[k](z) if self.filters else None)
            states.append(x)
        return [
            head(*self.input.for_head(x, data)) for head, x in zip(self.heads, states, strict=True)
        ]

    def forward(self, data: Data) -> Tensor:
        return sum(q * y for q, y in zip(self.q(), self.predictions(data), strict=True))

    def loss(self, data: Data) -> Tensor:
        q, prior, total, squares = self.q(), self.config["depth_prior"], 0, 0
        for k, prediction in enumerate(self.predictions(data)):
            theta = [self.layers[k - 1], *self.filters[k - 1 : k]] if k else [self.input]
            for weight in nn.ModuleList([*theta, self.heads[k]]).parameters():
                squares = squares + weight.square().sum()
            log_p = 0
            if prior["mean"] is not None:
                log_p = mass(
                    self.depths[k], torch.tensor(prior["mean"]).double(), prior["scale"]
                ).log()
            nll = plain_loss(self.loss_name, prediction, data) / (
                2 if self.loss_name == "mse" else 1
            )
            weight_term = squares / (2 * self.config["weight_prior_scale"] ** 2)
            total = total + q[k] * (nll + (weight_term - log_p) / self.n)
        entropy = -(q * q.log()).sum()
        return total - entropy / self.n
