"""Trains a network in PyTorch, and prints its scores on the test split and its wall time.

DATA is class folders with train/ and test/. Or it is a Shohin run folder, whose split, tasks and input size it takes.

The recipe is Adam, cosine decay to zero, flips and shifts. `shohin train` does the same with
--optimizer adam --warmup 0 --label-smoothing 0 --mean 0.5 --std 0.5 --augment flip,shift:4
"""

import argparse
import csv
import itertools
import json
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from networks import build
from PIL import Image
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

VOID = -100  # What cross_entropy leaves out.
Row = dict[str, str]
Size = tuple[int, int]


@dataclass
class Task:
    name: str
    kind: str = "classification"
    classes: list[str] = field(default_factory=list)

    def read(self, rows: list[Row], size: Size) -> Tensor:
        cells = [row[self.name] for row in rows]
        if self.kind == "regression":
            return torch.tensor([float(cell or "nan") for cell in cells])
        if self.kind == "classification":
            return torch.tensor([self.classes.index(cell) if cell else VOID for cell in cells])
        masks = torch.from_numpy(np.stack([Image.open(cell).resize(size, Image.Resampling.NEAREST) for cell in cells]))
        return masks.long().masked_fill(masks >= len(self.classes), VOID)

    def loss(self, outputs: Tensor, labels: Tensor) -> Tensor:
        """A regression's labels are standardised."""
        if self.classes:
            return functional.cross_entropy(outputs, labels)
        known = ~labels.isnan()
        return functional.l1_loss(outputs[known, 0], labels[known])

    def score(self, outputs: Tensor, labels: Tensor) -> dict[str, float]:
        if not self.classes:
            return {"mae": (outputs[:, 0] - labels).abs().nanmean().item()}
        known, n = labels != VOID, len(self.classes)
        confusion = torch.bincount(labels[known] * n + outputs.argmax(1)[known], minlength=n * n).view(n, n)
        correct = confusion.diag()
        miou = (correct / (confusion.sum(0) + confusion.sum(1) - correct)).nanmean().item()
        return {"accuracy": (correct.sum() / known.sum()).item()} | ({"miou": miou} if labels.dim() > 1 else {})


def describe(data: Path) -> tuple[list[Row], list[Task], Size]:
    if not (data / "splits.csv").exists():
        rows = [{"image": str(f), "split": f.parts[-3], "class": f.parts[-2]} for f in sorted(data.glob("*/*/*"))]
        return rows, [Task("class", classes=sorted({row["class"] for row in rows}))], Image.open(rows[0]["image"]).size
    with (data / "splits.csv").open() as table, safe_open(data / "model.safetensors", "np") as model:
        tasks, fitted = (json.loads(model.metadata()[key]) for key in ("shohin.tasks", "shohin.preprocessing"))
        return list(csv.DictReader(table)), [Task(**task) for task in tasks], (fitted["width"], fitted["height"])


def read_images(rows: list[Row], size: Size) -> Tensor:
    images = [Image.open(row["image"]).convert("RGB").resize(size, Image.Resampling.BILINEAR) for row in rows]
    return torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2)


def augmented(images: Tensor, labels: list[Tensor], shift: int) -> list[Tensor]:
    """The images and then the labels, of which masks move with the images."""
    height, width = images.shape[-2:]
    flips = (torch.rand(len(images)) < 0.5).tolist()
    corners = torch.randint(2 * shift + 1, (len(images), 2)).tolist()

    def moved(batch: Tensor, fill: int) -> Tensor:
        each = zip(functional.pad(batch, [shift] * 4, value=fill), flips, corners, strict=True)
        return torch.stack(
            [(a.flip(-1) if flip else a)[..., y : y + height, x : x + width] for a, flip, (y, x) in each]
        )

    return [moved(images, 0), *(moved(some, VOID) if some.dim() > 1 else some for some in labels)]


def batches(count: int, batch: int) -> Iterator[Tensor]:
    while True:
        yield from torch.randperm(count)[: count // batch * batch].view(-1, batch)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="snas:12@2-2-2")
    for flag, default in (("epochs", 2), ("batch", 96), ("lr", 3e-3), ("shift", 4), ("seed", 0), ("threads", 2)):
        parser.add_argument(f"--{flag}", type=type(default), default=default)
    parser.add_argument("--seconds", type=float, help="fit the schedule to this much training time, not to epochs")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    start = time.perf_counter()
    torch.manual_seed(args.seed)
    torch.set_num_threads(args.threads)
    rows, tasks, size = describe(args.data)
    train, test = ([row for row in rows if row["split"] == split] for split in ("train", "test"))
    images, labels = read_images(train, size), [task.read(train, size) for task in tasks]
    spreads = {i: torch.std_mean(y[~y.isnan()]) for i, y in enumerate(labels) if y.is_floating_point()}
    for i, (std, mean) in spreads.items():
        labels[i] = (labels[i] - mean) / std

    widths = [len(task.classes) or 1 for task in tasks]
    layout = torch.contiguous_format if args.model.startswith("snas") else torch.channels_last  # The faster one.
    model = build(args.model, sum(widths)).to(memory_format=layout)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)

    def heads(pixels: Tensor) -> list[Tensor]:
        return list(model((pixels / 127.5 - 1).contiguous(memory_format=layout)).split(widths, 1))

    steps, training_start = args.epochs * (len(images) // args.batch), time.perf_counter()
    for step, chosen in zip(itertools.count(), batches(len(images), args.batch)):
        progress = (time.perf_counter() - training_start) / args.seconds if args.seconds else step / steps
        if progress >= 1:
            break
        optimizer.param_groups[0]["lr"] = args.lr * (1 + math.cos(math.pi * progress)) / 2
        optimizer.zero_grad()
        pixels, *truths = augmented(images[chosen], [y[chosen] for y in labels], args.shift)
        torch.stack(list(map(Task.loss, tasks, heads(pixels), truths))).sum().backward()
        optimizer.step()

    model.eval()
    with torch.no_grad():
        outputs = [torch.cat(parts) for parts in zip(*map(heads, read_images(test, size).split(64)), strict=True)]
    for i, (std, mean) in spreads.items():
        outputs[i] = outputs[i] * std + mean
    metrics = {
        task.name: task.score(output, task.read(test, size)) for task, output in zip(tasks, outputs, strict=True)
    }
    print(json.dumps({"metrics": metrics, "steps": step, "wall_s": round(time.perf_counter() - start)}))


if __name__ == "__main__":
    main()
