"""Convolutions, written against `ops.Graph`. Configs and stored runs name them by this path."""

from longhop.models.backbones.adgn import ADGN
from longhop.models.backbones.base import Backbone
from longhop.models.backbones.gat import GAT
from longhop.models.backbones.gated_gcn import GatedGCN
from longhop.models.backbones.gcn import GCN
from longhop.models.backbones.gin import GIN
from longhop.models.backbones.pna import PNA
from longhop.models.backbones.pyg import PyG
from longhop.models.backbones.sage import SAGE

__all__ = ["ADGN", "GAT", "GCN", "GIN", "PNA", "SAGE", "Backbone", "GatedGCN", "PyG"]
