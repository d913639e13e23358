"""Makes multi-task sets out of CIFAR-10's class folders, in which the tasks agree or conflict by construction.

The images are real and the labels are CIFAR-10's, by Krizhevsky, Nair and Hinton. Only the pairing is made up.
"""

import csv
import random
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageOps

Photo = tuple[Image.Image, str]
Composer = Callable[[list[Photo], random.Random], tuple[Image.Image, dict[str, str]]]

COUNTS = {"train": 16_000, "val": 4_000, "test": 4_000}
ANIMALS = {"bird", "cat", "deer", "dog", "frog", "horse"}
HABITATS = {"airplane": "air", "bird": "air", "ship": "water", "frog": "water", "automobile": "road", "truck": "road"}


def nested(photos: list[Photo], _: random.Random) -> tuple[Image.Image, dict[str, str]]:
    """One photo, and three labels that follow from its class."""
    image, label = photos[0]
    return image, {"class": label, "habitat": HABITATS.get(label, "land"), "alive": "yes" if label in ANIMALS else "no"}


def grouped(photos: list[Photo], _: random.Random) -> tuple[Image.Image, dict[str, str]]:
    """One grey photo, and three other ways to group its class."""
    image, label = photos[0]
    legs = "two" if label == "bird" else "four" if label in ANIMALS else "none"
    kind = "pet" if label in {"cat", "dog"} else "wild" if label in ANIMALS else label
    return ImageOps.grayscale(image), {"kind": kind, "legs": legs, "flies": str(HABITATS.get(label) == "air")}


def turned(photos: list[Photo], choose: random.Random) -> tuple[Image.Image, dict[str, str]]:
    """One photo in any of four orientations. Its class must ignore what the other task looks for."""
    image, label = photos[0]
    turn = choose.choice(["up", "left", "down", "right"])
    return image.rotate(90 * ["up", "left", "down", "right"].index(turn)), {"class": label, "top": turn}


def overlaid(count: int) -> Composer:
    """A grey photo in each of some colour channels, with a task for each."""

    def compose(photos: list[Photo], _: random.Random) -> tuple[Image.Image, dict[str, str]]:
        planes = [ImageOps.grayscale(photos[i % count][0]) for i in range(3)]
        return Image.merge("RGB", planes), {
            name: photos[i][1] for i, name in enumerate(["red", "green", "blue"][:count])
        }

    return compose


def tiled(columns: int, rows: int, width: int, height: int) -> Composer:
    """Photos side by side, with a task for each."""

    def compose(photos: list[Photo], _: random.Random) -> tuple[Image.Image, dict[str, str]]:
        image = Image.new("RGB", (columns * width, rows * height))
        for i in range(columns * rows):
            image.paste(photos[i][0].resize((width, height)), (i % columns * width, i // columns * height))
        return image, {f"tile{i + 1}": photos[i][1] for i in range(columns * rows)}

    return compose


def recoloured(photos: list[Photo], _: random.Random) -> tuple[Image.Image, dict[str, str]]:
    """The brightness of one photo in the colours of another."""
    light, colour = (image.convert("YCbCr").split() for image, _ in photos[:2])
    image = Image.merge("YCbCr", [light[0], colour[1], colour[2]]).convert("RGB")
    return image, {"brightness": photos[0][1], "colour": photos[1][1]}


SETS: dict[str, Composer] = {
    "cifar-nested": nested,
    "cifar-grouped": grouped,
    "cifar-turned": turned,
    "cifar-two-planes": overlaid(2),
    "cifar-three-planes": overlaid(3),
    "cifar-row": tiled(3, 1, 16, 32),
    "cifar-column": tiled(1, 3, 32, 10),
    "cifar-quarters": tiled(2, 2, 16, 16),
    "cifar-recoloured": recoloured,
}


def composed(name: str, cifar: Path, place: Path) -> Path:
    """The set's folder, which is made once. No photo is in two splits."""
    folder = place / name
    if (folder / "labels.csv").exists():
        return folder
    choose = random.Random(name)
    training = sorted((cifar / "train").glob("*/*"))
    choose.shuffle(training)
    pools = {"val": training[:10_000], "train": training[10_000:], "test": sorted((cifar / "test").glob("*/*"))}
    rows = []
    for split, count in COUNTS.items():
        (folder / split).mkdir(parents=True, exist_ok=True)
        for i, files in enumerate(zip(*(choose.sample(pools[split], count) for _ in range(4)), strict=True)):
            image, labels = SETS[name]([(Image.open(file), file.parent.name) for file in files], choose)
            image.save(folder / split / f"{i}.png", compress_level=0)
            rows.append({"image": f"{split}/{i}.png", "split": split, **labels})
    with (folder / "labels.csv").open("w", newline="") as table:
        writer = csv.DictWriter(table, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return folder
