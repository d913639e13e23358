"""Compares the detection loss with PyTorch in float64, and mAP with pycocotools.

With a trained MODEL and its DATA, a folder in YOLO's layout, it also scores real detections both ways, and compares
the model as it trained with its fused form and with its ONNX export in ONNX Runtime.
"""

import argparse
import contextlib
import io
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from safetensors.numpy import load_file, save_file
from torch import Tensor
from torch.nn import functional
from workloads import BUILD

BINS = 17
Json = dict[str, Any]


def call(*command: object, given: Json | None = None) -> Any:  # noqa: ANN401
    words = [str(word) for word in command]
    return json.loads(
        subprocess.run(words, input=json.dumps(given), text=True, check=True, stdout=subprocess.PIPE).stdout
    )


def anchors_of(width: int, height: int) -> tuple[Tensor, Tensor]:
    rows = [(x + s / 2, y + s / 2, s) for s in (8, 16, 32) for y in range(0, height, s) for x in range(0, width, s)]
    points = torch.tensor(rows, dtype=torch.float64)
    return points[:, :2], points[:, 2:]


def boxes_of(sides: Tensor, points: Tensor, strides: Tensor) -> Tensor:
    """From [anchors, 4, bins] to corners in pixels."""
    reach = sides.softmax(-1) @ torch.arange(sides.shape[-1], dtype=sides.dtype) * strides
    return torch.cat([points - reach[:, :2], points + reach[:, 2:]], 1)


def shared_and_union(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    shared = (torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])).clamp(min=0).prod(-1)
    return shared, (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1) - shared


def assign(boxes: Tensor, scores: Tensor, points: Tensor, truths: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The anchors that are positive, with each one's object and score."""
    shared, union = shared_and_union(truths[:, None, :4], boxes[None])
    iou = shared / (union + 1e-9)
    alignment = scores[:, truths[:, 4].long()].T * iou**6
    inside = torch.cat([points - truths[:, None, :2], truths[:, None, 2:4] - points], 2).amin(2) > 1e-9
    claims = torch.zeros_like(inside).scatter(1, (alignment * inside).topk(13, 1).indices, True) & inside
    claims = torch.where(claims.sum(0) > 1, functional.one_hot(iou.argmax(0), len(truths)).T.bool(), claims)
    scaled = alignment / ((alignment * claims).amax(1, keepdim=True) + 1e-9) * (iou * claims).amax(1, keepdim=True)
    objects, positives = claims.nonzero(as_tuple=True)
    return positives, truths[objects], scaled[objects, positives]


def loss_terms(output: Tensor, all_truths: list[Tensor], width: int, height: int) -> Tensor:
    points, strides = anchors_of(width, height)
    terms, total = [], 0.0
    for rows, truths in zip(output.transpose(1, 2), all_truths, strict=True):
        sides, logits = rows[:, : 4 * BINS].view(-1, 4, BINS), rows[:, 4 * BINS :]
        boxes = boxes_of(sides, points, strides)
        at, owner, q = torch.zeros(0, dtype=torch.long), truths, truths[:, 0]
        if len(truths) > 0:
            at, owner, q = assign(boxes.detach(), logits.detach().sigmoid(), points, truths)
        cells = (at, owner[:, 4].long())
        target, weight = (
            torch.zeros_like(logits).index_put(cells, q),
            (0.75 * logits.sigmoid() ** 2).index_put(cells, q),
        )
        varifocal = weight * functional.binary_cross_entropy_with_logits(logits, target, reduction="none")

        ours, theirs, centres = boxes[at] / strides[at], owner[:, :4] / strides[at], points[at] / strides[at]
        shared, union = shared_and_union(ours, theirs)
        hull = (torch.maximum(ours[:, 2:], theirs[:, 2:]) - torch.minimum(ours[:, :2], theirs[:, :2])).prod(-1) + 1e-10
        giou = shared / (union + 1e-10) - (hull - union - 1e-10) / hull

        reach = torch.cat([centres - theirs[:, :2], theirs[:, 2:] - centres], 1).clamp(0, BINS - 1.01)
        low, surprise = reach.floor(), -sides[at].log_softmax(-1)
        below, above = (surprise.gather(2, (low + i).long()[..., None])[..., 0] for i in (0, 1))
        dfl = ((low + 1 - reach) * below + (reach - low) * above).mean(1)
        terms.append(torch.stack([varifocal.sum(), 2.5 * (q * (1 - giou)).sum(), 0.5 * (q * dfl).sum()]))
        total += q.sum().item()
    return torch.stack(terms).sum(0) / max(total, 1)


def loss_errors(counts: list[int]) -> tuple[float, float]:
    width, height, classes = 256, 192, 7
    output = torch.randn(len(counts), 4 * BINS + classes, len(anchors_of(width, height)[0]))
    output[:, : 4 * BINS] -= 0.4 * torch.arange(BINS).repeat(4)[:, None]  # Boxes of about the objects' size.
    truths, padded = [], -torch.ones(len(counts), 5, max(1, *counts))
    for image, count in enumerate(counts):
        corner, size = torch.rand(count, 2) * torch.tensor([width - 90, height - 90]), 3 + 87 * torch.rand(count, 2)
        truths.append(torch.cat([corner, corner + size, torch.randint(classes, (count, 1))], 1).double())
        padded[image, :, :count] = truths[-1].T
    tensors = {
        name: {"shape": t.shape, "values": t.flatten().tolist()} for name, t in (("output", output), ("truths", padded))
    }
    ours = call(BUILD / "bench/probe_detection", given=tensors | {"classes": classes, "width": width, "height": height})
    exact = output.double().requires_grad_()
    terms = loss_terms(exact, truths, width, height)
    gradient = torch.autograd.grad(terms.sum(), exact)[0].flatten()
    loss_error = (torch.tensor(ours["terms"]) - terms).abs().max() / terms.max()
    return loss_error.item(), ((torch.tensor(ours["gradient"]) - gradient).abs().max() / gradient.abs().max()).item()


def coco_map(ids: list[Any], truths: list[Json], detections: list[Json], classes: int) -> list[float]:
    def indexed(boxes: list[Json]) -> COCO:
        coco = COCO()
        boxes = [
            {"iscrowd": 0, "id": i + 1, "area": box["bbox"][2] * box["bbox"][3]} | box for i, box in enumerate(boxes)
        ]
        coco.dataset = {
            "images": [{"id": i} for i in ids],
            "categories": [{"id": c} for c in range(classes)],
            "annotations": boxes,
        }
        coco.createIndex()
        return coco

    with contextlib.redirect_stdout(io.StringIO()):
        judge = COCOeval(indexed(truths), indexed(detections), "bbox")
        for stage in (judge.evaluate, judge.accumulate, judge.summarize):
            stage()
    return [max(0.0, value) for value in judge.stats[:2]]  # It gives -1 where there are no objects.


def random_map_error(seed: int, most_truths: int, most_detections: int) -> float:
    random, classes, images = np.random.default_rng(seed), 4, []
    for _ in range(20):
        count, answers = random.integers(most_truths + 1), random.integers(most_detections + 1)
        corners = random.uniform(0, 200, (count + 3, 2))
        boxes = np.hstack([corners, corners + random.uniform(20, 90, (count + 3, 2))]).astype(np.float32)
        labels = random.integers(classes - 1, size=count + 3)  # The last class has no objects.
        near = random.integers(count + 3, size=answers)
        found = (boxes[near] + random.normal(0, 3, (answers, 4))).astype(np.float32)
        guesses = np.where(random.random(answers) < 0.8, labels[near], random.integers(classes, size=answers))
        images.append(
            {
                "truths": [[*boxes[i].tolist(), int(labels[i]), int(random.random() < 0.15)] for i in range(count)],
                "detections": [
                    [*found[i].tolist(), int(guesses[i]), random.integers(1, 256) / 256] for i in range(answers)
                ],
            }
        )

    def listed(kind: str, last: str) -> list[Json]:
        rows = ((i, r) for i, image in enumerate(images) for r in image[kind])
        return [
            {"image_id": i, "bbox": [r[0], r[1], r[2] - r[0], r[3] - r[1]], "category_id": r[4], last: r[5]}
            for i, r in rows
        ]

    theirs = coco_map(list(range(len(images))), listed("truths", "iscrowd"), listed("detections", "score"), classes)
    return float(
        np.abs(
            np.subtract(call(BUILD / "bench/probe_detection", given={"classes": classes, "images": images}), theirs)
        ).max()
    )


def real_map_error(model: Path, data: Path, work: Path) -> float:
    ours = call(BUILD / "shohin", "eval", model, data, "--split", "val", "--coco-json", work / "found.json", "--json")[
        "metrics"
    ]["boxes"]
    files = sorted(data.glob("val*/images/*"))
    truths: list[Json] = []
    for file in files:
        size = np.array(Image.open(file).size)
        for line in (file.parents[1] / "labels" / f"{file.stem}.txt").read_text().splitlines():
            label, *numbers = line.split()
            points = np.array(numbers, float).reshape(-1, 2)
            if len(points) == 2:  # A centre and a size, and else a polygon.
                points = points[0] + np.outer([-0.5, 0.5], points[1])
            low, high = points.clip(0, 1).min(0) * size, points.clip(0, 1).max(0) * size
            truths.append({"image_id": file.stem, "category_id": int(label), "bbox": [*low, *(high - low)]})
    classes = 1 + max(truth["category_id"] for truth in truths)
    theirs = coco_map([file.stem for file in files], truths, json.loads((work / "found.json").read_text()), classes)
    return float(np.abs(np.subtract([ours["map"], ours["map50"]], theirs)).max())


def export_errors(model: Path, work: Path) -> tuple[float, float]:
    """Of the fused logits, and of the ONNX boxes in pixels and their scores."""
    call(BUILD / "shohin", "export", model, "--out", work / "model.onnx", "--json")
    fused = call(BUILD / "shohin", "export", model, "--bundle", work / "bundle", "--json")["model"]
    shape = call(BUILD / "shohin", "info", model, "--json")["input"]
    image = functional.interpolate(torch.randn(1, shape[1], shape[2] // 8, shape[3] // 8), shape[2:]).numpy()
    save_file({"images": image}, work / "in.safetensors")
    outputs = []
    for i, form in enumerate((model, fused)):
        call(
            BUILD / "shohin",
            "run",
            form,
            "--inputs",
            work / "in.safetensors",
            "--outputs",
            work / f"{i}.safetensors",
            "--json",
        )
        outputs.append(torch.from_numpy(load_file(work / f"{i}.safetensors")["boxes"][0]).T.double())
    exported = torch.from_numpy(onnxruntime.InferenceSession(work / "model.onnx").run(None, {"images": image})[0][0]).T
    sides = outputs[0].shape[1] - exported.shape[1] + 4
    boxes = boxes_of(outputs[0][:, :sides].view(-1, 4, sides // 4), *anchors_of(shape[3], shape[2]))
    decoded = torch.cat([boxes, outputs[0][:, sides:].sigmoid()], 1)
    return (outputs[0] - outputs[1]).abs().max().item(), (decoded - exported).abs().max().item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trained", nargs="*", type=Path, metavar="MODEL DATA")
    args = parser.parse_args()
    torch.manual_seed(0)
    rows = []
    for counts in ([0, 0], [5, 0, 12], [3] * 16, [500, 1]):
        errors = zip(("loss", "gradient"), loss_errors(counts), strict=True)
        rows += [(f"{name}, {sum(counts)} objects in {len(counts)} images", error, 1e-4) for name, error in errors]
    for truths, detections in ((8, 30), (40, 600), (8, 0), (0, 30)):
        worst = max(random_map_error(seed, truths, detections) for seed in range(3))
        rows.append((f"mAP, random: up to {truths} objects and {detections} detections an image", worst, 1e-4))
    if args.trained:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(("mAP, real", real_map_error(args.trained[0], args.trained[1], Path(folder)), 1e-4))
            fused, exported = export_errors(args.trained[0], Path(folder))
            rows += [("fused logits", fused, 1e-3), ("ONNX boxes in pixels, and scores", exported, 1e-2)]
    for name, error, bound in rows:
        print(f"{name:64}{error:9.1e}  {'ok' if error <= bound else 'FAILED'}")
    raise SystemExit(not all(error <= bound for _, error, bound in rows))


if __name__ == "__main__":
    main()
