"""Checks that Shohin and ONNX Runtime give the same outputs, in both directions.

zoo         Shohin's networks, exported by Shohin, against the model file in Shohin.
benchmark   The benchmark networks, exported by PyTorch.
timm        timm's and torchvision's families with random weights, from both of PyTorch's exporters.
pretrained  timm's ResNet-18 with its ImageNet weights, which are downloaded.

Each imported file is converted to a model file and run on three images at once, whatever batch it was exported with.
ONNX Runtime runs them one by one. The error is the largest difference over the largest output. "Between images" is
the same measure between two different images: a check means something only where that is far above the tolerance.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnxruntime
import timm
import torch
import torchvision
from networks import build
from onnx_files import export, settled
from safetensors.numpy import load_file, save_file
from workloads import BUILD, INFERENCE

TOLERANCE = 1e-3
ZOO = {"resnet18": 224} | {name: size for name, size in INFERENCE.items() if name != "yolo-nas-s"}
TIMM = [
    "resnet18d",
    "mobilenetv1_100",
    "mobilenetv2_050",
    "mobilenetv3_small_100",
    "efficientnet_b0",
    "tf_efficientnet_lite0",
    "regnety_002",
    "densenet121",
    "convnext_atto",
    "convnext_tiny",
]
TORCHVISION = ["squeezenet1_1", "shufflenet_v2_x0_5"]
REFUSED_FROM_DYNAMO = ["convnext_atto", "convnext_tiny"]  # See docs/onnx.md.
TIMM_SIZE = 96

# Writes net.onnx and net.safetensors into a folder.
Case = tuple[str, Callable[[Path], None]]


def shohin(*arguments: object) -> None:
    subprocess.run([str(part) for part in (BUILD / "shohin", *arguments)], check=True, stdout=subprocess.DEVNULL)


def exported(name: str, size: int) -> Case:
    def write(folder: Path) -> None:
        shohin("export", name, "--size", size, "--out", folder / "net.safetensors")
        shohin("export", folder / "net.safetensors", "--out", folder / "net.onnx")

    return f"`{name}` | Shohin", write


def imported(name: str, make: Callable[[str], torch.nn.Module], size: int, dynamo: bool = False) -> Case:
    def write(folder: Path) -> None:
        torch.manual_seed(0)
        export(make(name), size, folder / "net.onnx", dynamo)
        shohin("export", folder / "net.onnx", "--mean", 0, "--std", 1, "--out", folder / "net.safetensors")

    return f"`{name}` | {'Dynamo' if dynamo else 'TorchScript'}", write


def random_family(name: str) -> torch.nn.Module:
    model = torchvision.models.get_model(name) if name in TORCHVISION else timm.create_model(name)
    # Residual branches start with a scale of about zero, which would hide any mistake in them.
    for key, parameter in model.named_parameters():
        if parameter.dim() == 1:
            torch.nn.init.uniform_(parameter, *((-0.1, 0.1) if key.endswith("bias") else (0.5, 1)))
    return settled(model, TIMM_SIZE)


def cases(group: str) -> Iterator[Case]:
    if group == "zoo":
        yield from (exported(name, size) for name, size in ZOO.items())
    if group == "benchmark":
        yield from (imported(name, lambda n: settled(build(n), INFERENCE[n]), size) for name, size in INFERENCE.items())
    for dynamo in (False, True):
        if group == "timm":
            names = [name for name in TIMM + TORCHVISION if not (dynamo and name in REFUSED_FROM_DYNAMO)]
            yield from (imported(name, random_family, TIMM_SIZE, dynamo) for name in names)
        if group == "pretrained":
            yield imported("resnet18.a1_in1k", lambda n: timm.create_model(n, pretrained=True).eval(), 224, dynamo)


def compare(folder: Path) -> tuple[float, float]:
    """Returns the worst error of an output, and the least difference between two images."""
    session = onnxruntime.InferenceSession(folder / "net.onnx")
    port = session.get_inputs()[0]
    images = np.random.default_rng(0).standard_normal((3, *port.shape[1:]), dtype=np.float32)
    save_file({"images": images}, folder / "in")
    shohin("run", folder / "net.safetensors", "--inputs", folder / "in", "--outputs", folder / "out")
    ours = load_file(folder / "out")
    answers = [session.run(None, {port.name: image[None]}) for image in images]
    errors, differences = [], []
    for i, output in enumerate(session.get_outputs()):
        theirs = np.concatenate([answer[i] for answer in answers])
        own = ours[output.name if output.name in ours else "class"]
        assert own.shape == theirs.shape
        errors.append(np.abs(own - theirs).max() / np.abs(theirs).max())
        differences.append(np.abs(theirs[0] - theirs[1]).max() / np.abs(theirs).max())
    return float(np.max(errors)), float(np.min(differences))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    groups = ["zoo", "benchmark", "timm", "pretrained"]
    parser.add_argument("--groups", nargs="+", choices=groups, default=groups)
    print("| Network | Exporter | Error | Between images | Result |\n|---|---|--:|--:|---|")
    passed = True
    for group in parser.parse_args().groups:
        for label, write in cases(group):
            with tempfile.TemporaryDirectory() as folder:
                write(Path(folder))
                error, difference = compare(Path(folder))
            ok = error < TOLERANCE < difference
            passed &= ok
            print(f"| {label} | {error:.1e} | {difference:.1e} | {'ok' if ok else 'FAILED'} |", flush=True)
    raise SystemExit(0 if passed else 1)


if __name__ == "__main__":
    main()
