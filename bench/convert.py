"""Writes a benchmark network for the runtimes that `inference.py` times, all with the same weights."""

import argparse
import subprocess
import sys
from pathlib import Path

import torch
from networks import build
from onnx_files import export, settled
from workloads import BUILD


def prune_pointwise(model: torch.nn.Module, sparsity: float) -> None:
    """Zeroes the smallest weights of each pointwise layer."""
    for layer in model.modules():
        if isinstance(layer, torch.nn.Conv2d) and layer.kernel_size == (1, 1):
            weights = layer.weight.data.view(-1)
            weights[weights.abs().argsort()[: int(sparsity * len(weights))]] = 0


def write_common(name: str, size: int, folder: Path) -> None:
    torch.manual_seed(0)
    network, _, percent = name.partition("~")
    model = build(network)
    prune_pointwise(model, float(percent or 0) / 100)
    model = settled(model, size)
    torch.save(model.state_dict(), folder / "weights.pt")
    export(model, size, folder / "net.onnx")
    (folder / "net.safetensors").unlink(missing_ok=True)
    shohin = [str(BUILD / "shohin"), "export", "net.onnx", "--mean", "0", "--std", "1", "--out", "net.safetensors"]
    subprocess.run(shohin, cwd=folder, check=True)
    pnnx = [str(Path(sys.executable).with_name("pnnx")), "net.onnx", "fp16=0"]
    subprocess.run(pnnx, cwd=folder, check=True)


def write_litert(name: str, size: int, folder: Path) -> None:
    """With channels last at both ends, so that LiteRT transposes nothing."""
    import litert_torch

    model = build(name).eval()
    model.load_state_dict(torch.load(folder / "weights.pt"))
    outputs = model(torch.zeros(1, 3, size, size))
    maps = [i for i, y in enumerate(outputs if isinstance(outputs, tuple) else [outputs]) if y.dim() == 4]
    turned = litert_torch.to_channel_last_io(model, args=[0], outputs=maps or None).eval()
    litert_torch.convert(turned, (torch.zeros(1, size, size, 3),)).export(str(folder / "net.tflite"))


def write_litert_int8(size: int, folder: Path) -> None:
    """From the float file beside it, with LiteRT's own quantiser."""
    from ai_edge_quantizer import quantizer, recipe

    job = quantizer.Quantizer(str(folder / "net.tflite"), recipe.static_wi8_ai8())
    statistics = job.calibrate({"serving_default": [{"args_0": torch.randn(1, size, size, 3).numpy()}]})
    (folder / "int8").mkdir(exist_ok=True)
    (folder / "int8/net.tflite").write_bytes(job.quantize(statistics).quantized_model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("size", type=int)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--litert", action="store_true", help="its converter needs an environment of its own")
    parser.add_argument("--litert-int8", action="store_true", help="after --litert, in that environment")
    args = parser.parse_args()
    if args.litert_int8:
        return write_litert_int8(args.size, args.folder)
    return (write_litert if args.litert else write_common)(args.name, args.size, args.folder)


if __name__ == "__main__":
    main()
