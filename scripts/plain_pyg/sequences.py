"""NeuralWalker's sequence layers, on [walks, length, width]."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from plain_pyg.inputs import Config


class Conv(nn.Sequential):
    def __init__(self, config: Config, width: int) -> None:
        size = config["kernel_size"]
        super().__init__(
            nn.Conv1d(width, width, size, padding=size // 2, groups=width),
            nn.BatchNorm1d(width),
            nn.ReLU(),
            nn.Conv1d(width, width, 1),
            nn.ReLU(),
        )

    def forward(self, x: Tensor) -> Tensor:
        depthwise, *rest = self
        x = depthwise(x.mT)[:, :, : x.shape[1]]  # a kernel of even size adds a position
        return nn.Sequential(*rest)(x).mT


class Transformer(nn.Module):
    def __init__(self, config: Config, width: int) -> None:
        super().__init__()
        self.heads = config["heads"]
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(x).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(rotate(q), rotate(k), v)
        x = x + self.out(attended.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


def rotate(x: Tensor) -> Tensor:
    length, channels = x.shape[-2:]
    rates = 10_000 ** (-torch.arange(0, channels, 2).to(x) / channels)
    angles = torch.arange(length, device=x.device)[:, None] * rates
    cos, sin, (even, odd) = angles.cos(), angles.sin(), x.unflatten(-1, (-1, 2)).unbind(-1)
    return torch.stack([even * cos - odd * sin, even * sin + odd * cos], dim=-1).flatten(-2)


class S4(nn.Module):
    def __init__(self, config: Config, width: int) -> None:
        super().__init__()
        states = config["states"]
        self.log_dt = nn.Parameter(torch.empty(width).uniform_(math.log(0.001), math.log(0.1)))
        self.log_A_real = nn.Parameter(torch.full((width, states), 0.5).log())
        self.A_imag = nn.Parameter(math.pi * torch.arange(states).repeat(width, 1))
        self.C = nn.Parameter(torch.randn(width, states, 2) / math.sqrt(2))
        self.D = nn.Parameter(torch.randn(width))
        self.out = nn.Sequential(nn.GELU(), nn.Linear(width, 2 * width), nn.GLU())

    def forward(self, x: Tensor) -> Tensor:
        length, A = x.shape[1], -self.log_A_real.exp() + 1j * self.A_imag
        decay = torch.exp(self.log_dt.exp()[:, None] * A)
        weights = torch.view_as_complex(self.C) * (decay - 1) / A
        powers = torch.exp(
            (self.log_dt.exp()[:, None] * A)[:, :, None] * torch.arange(length, device=A.device)
        )
        kernel = 2 * torch.einsum("dn,dnl->dl", weights, powers).real
        spectrum = torch.fft.rfft(x.mT, 2 * length) * torch.fft.rfft(kernel, 2 * length)
        return self.out(torch.fft.irfft(spectrum)[:, :, :length].mT + self.D * x)


class Mamba(nn.Module):
    """The scan is a loop over the positions."""

    def __init__(self, config: Config, width: int) -> None:
        super().__init__()
        inner, states, size = config["expand"] * width, config["states"], config["kernel_size"]
        self.sizes = [math.ceil(width / 16), states, states]
        self.A_log = nn.Parameter(torch.arange(1.0, states + 1).log().repeat(inner, 1))
        self.D = nn.Parameter(torch.ones(inner))
        self.x_in, self.z_in = (nn.Linear(width, inner, bias=False) for _ in range(2))
        self.conv = nn.Conv1d(inner, inner, size, padding=size - 1, groups=inner)
        self.x_proj = nn.Linear(inner, sum(self.sizes), bias=False)
        self.dt_proj = nn.Linear(self.sizes[0], inner)
        nn.init.uniform_(self.dt_proj.bias, math.log(0.001), math.log(0.1))
        self.out_proj = nn.Linear(inner, width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        u = F.silu(self.conv(self.x_in(x).mT)[:, :, : x.shape[1]].mT)
        dt, B, C = self.x_proj(u).split(self.sizes, dim=2)
        dt, A = F.softplus(self.dt_proj(dt)), -self.A_log.exp()
        state, outputs = 0, []
        for dt_t, u_t, B_t, C_t in zip(*(z.unbind(1) for z in (dt, u, B, C)), strict=True):
            state = (
                torch.exp(dt_t[:, :, None] * A) * state + (dt_t * u_t)[:, :, None] * B_t[:, None]
            )
            outputs.append((state * C_t[:, None]).sum(dim=2))
        return self.out_proj((torch.stack(outputs, dim=1) + self.D * u) * F.silu(self.z_in(x)))


class BothWays(nn.ModuleList):
    def forward(self, x: Tensor) -> Tensor:
        return (self[0](x) + self[1](x.flip(1)).flip(1)) / 2


def make_sequence(config: Config, width: int) -> nn.Module:
    layer = {"conv": Conv, "transformer": Transformer, "s4": S4, "mamba": Mamba}[config["name"]]
    if layer in (S4, Mamba):
        return BothWays(layer(config, width) for _ in range(2))
    return layer(config, width)
