"""Trains a network in PyTorch on class folders with train/ and test/, and prints its test accuracy and wall time.

The recipe is Adam, cosine decay to zero, flips and shifts. `shohin train` does the same with
--optimizer adam --warmup 0 --label-smoothing 0 --mean 0.5 --std 0.5 --val-fraction 0 --augment flip,shift:4
"""

import argparse
import itertools
import json
import math
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from networks import build
from PIL import Image
from torch import Tensor


def read(folder: Path, classes: list[str]) -> tuple[Tensor, Tensor]:
    files = sorted(folder.glob("*/*"))
    pixels = torch.from_numpy(np.stack([np.asarray(Image.open(file).convert("RGB")) for file in files]))
    return pixels.permute(0, 3, 1, 2), torch.tensor([classes.index(file.parent.name) for file in files])


def augmented(images: Tensor, shift: int) -> Tensor:
    side = images.shape[-1]
    flipped = torch.where(torch.rand(len(images), 1, 1, 1) < 0.5, images.flip(3), images)
    padded = torch.nn.functional.pad(flipped, [shift] * 4)
    corners = torch.randint(2 * shift + 1, (len(images), 2)).tolist()
    return torch.stack([image[:, y : y + side, x : x + side] for image, (y, x) in zip(padded, corners, strict=True)])


def batches(count: int, batch: int) -> Iterator[Tensor]:
    while True:
        yield from torch.randperm(count)[: count // batch * batch].view(-1, batch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="snas:12@2-2-2")
    for flag, default in (("epochs", 2), ("batch", 96), ("lr", 3e-3), ("shift", 4), ("seed", 0), ("threads", 2)):
        parser.add_argument(f"--{flag}", type=type(default), default=default)
    parser.add_argument("--seconds", type=float, help="fit the schedule to this much training time, not to epochs")
    args = parser.parse_args()

    start = time.perf_counter()
    torch.manual_seed(args.seed)
    torch.set_num_threads(args.threads)
    classes = sorted(folder.name for folder in (args.data / "train").iterdir())
    (images, labels), (test_images, test_labels) = (read(args.data / split, classes) for split in ("train", "test"))
    layout = torch.contiguous_format if args.model.startswith("snas") else torch.channels_last  # The faster one.
    model = build(args.model).to(memory_format=layout)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)

    def logits(pixels: Tensor) -> Tensor:
        return model((pixels / 127.5 - 1).contiguous(memory_format=layout))

    steps, training_start = args.epochs * (len(images) // args.batch), time.perf_counter()
    for step, rows in zip(itertools.count(), batches(len(images), args.batch)):
        progress = (time.perf_counter() - training_start) / args.seconds if args.seconds else step / steps
        if progress >= 1:
            break
        optimizer.param_groups[0]["lr"] = args.lr * (1 + math.cos(math.pi * progress)) / 2
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits(augmented(images[rows], args.shift)), labels[rows]).backward()
        optimizer.step()

    model.eval()
    with torch.no_grad():
        answers = torch.cat([logits(chunk).argmax(1) for chunk in test_images.split(256)])
    accuracy = (answers == test_labels).float().mean().item()
    print(json.dumps({"accuracy": round(accuracy, 4), "steps": step, "wall_s": round(time.perf_counter() - start)}))


if __name__ == "__main__":
    main()
