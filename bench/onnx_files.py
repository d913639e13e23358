"""Writes PyTorch networks as ONNX files."""

import contextlib
import sys
import warnings
from pathlib import Path

import torch
from torch import nn


def settled(model: nn.Module, size: int) -> nn.Module:
    """Gives the batch norms the statistics of noise. With their first ones the activations fade into denormals."""
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = None
    with torch.no_grad():
        model.train()(torch.randn(4, 3, size, size))
    return model.eval()


def export(model: nn.Module, size: int, path: Path, dynamo: bool = False) -> None:
    """TorchScript writes opset 17 and a batch of one; Dynamo its own opset, any batch, and external weights."""
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(sys.stderr):
        if dynamo:
            example = torch.randn(2, 3, size, size)
            torch.onnx.export(model, (example,), path, dynamic_shapes=({0: "batch"},), dynamo=True, verbose=False)
        else:
            torch.onnx.export(model, (torch.randn(1, 3, size, size),), path, opset_version=17, dynamo=False)
