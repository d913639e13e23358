"""Compares a profile's estimates with the measured one-thread latency of networks that it never saw.

The profile learns from random networks of its own making. These are zoo networks of random widths and sizes, and any
ONNX files that you add.
"""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from workloads import BUILD

GENOTYPES = ("mild", "moderate", "aggressive", "darts", "pc-darts", "nasnet", "amoebanet")
FAMILIES = {
    "mobilenet": (64, 96, 128, 160, 224),
    "mobilenet-dense": (64, 96, 128),
    "resnet9": (28, 32, 48),
    "resnet18": (64, 96, 128, 224),
    "yolo-nas-n": (160, 256, 320),
    "yolov8n": (160, 256),
    "yolov5n": (192, 320),
}


def shohin(*words: object) -> dict[str, Any]:
    return dict(json.loads(subprocess.check_output([BUILD / "shohin", *map(str, words), "--json"])))


def draw(index: int, draws: random.Random) -> list[str]:
    if index % 2 == 0:
        depths = "-".join(str(draws.randint(0, 7)) for _ in range(3))
        name = f"cells:{draws.choice(GENOTYPES)}:{draws.choice((8, 12, 16, 20, 24, 36))}@{depths}"
        return [name, "--size", str(draws.choice((32, 32, 48, 64)))]
    family, sizes = list(FAMILIES.items())[index // 2 % len(FAMILIES)]
    return [f"{family}:{draws.choice((0.25, 0.5, 0.75, 1))}", "--size", str(draws.choice(sizes))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--profile", type=Path, help="use this one, and make none")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    draws = random.Random(args.seed)
    models = [draw(i, draws) for i in range(30)] + [[str(file)] for file in args.files]
    with tempfile.TemporaryDirectory() as folder:
        profile = args.profile or shohin("profile", "--out", Path(folder) / "board.json")["profile"]
        estimates = [shohin("info", *model, "--target", profile)["estimated_ms"] for model in models]

    def measured(model: list[str], estimate: float) -> float:
        return float(shohin("bench", *model, "--threads", 1, "--steps", max(10, round(60 / estimate)))["median_ms"])

    rounds = [list(map(measured, models, estimates)) for _ in range(3)]
    errors = []
    for model, estimate, *times in zip(models, estimates, *rounds, strict=True):
        errors.append(estimate / statistics.median(times) - 1)
        print(f"{' '.join(model):44}{statistics.median(times):9.3f} ms, estimated {estimate:9.3f} {errors[-1]:+7.1%}")
    sizes = [abs(error) for error in errors[:30]]
    close = sum(size <= 0.1 for size in sizes)
    print(f"{close} of the 30 zoo networks are within 10%; the median error is {statistics.median(sizes):.1%}")


if __name__ == "__main__":
    main()
