"""Trains Ultralytics' YOLOv8n from scratch, and prints its own scores on val and test and its wall time.

DATA is a folder with a data.yaml, or a Pascal VOC folder with train, val and test lists. It is copied, since
Ultralytics writes into its data.
"""

import argparse
import contextlib
import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import torch

SPLITS = ("train", "val", "test")


def convert_voc(source: Path, copy: Path) -> None:
    annotations = {file.stem: ElementTree.parse(file) for file in (source / "Annotations").glob("*.xml")}
    names = sorted({found.findtext("name", "") for tree in annotations.values() for found in tree.findall("object")})
    for split in SPLITS:
        for part in ("images", "labels"):
            (copy / split / part).mkdir(parents=True)
        for stem in (source / "ImageSets/Main" / f"{split}.txt").read_text().split():
            shutil.copy(source / "JPEGImages" / f"{stem}.jpg", copy / split / "images")
            width, height = (float(annotations[stem].findtext(f"size/{side}", "")) for side in ("width", "height"))
            rows = []
            for found in annotations[stem].findall("object"):
                x1, y1, x2, y2 = (
                    float(found.findtext(f"bndbox/{end}", "")) for end in ("xmin", "ymin", "xmax", "ymax")
                )
                if x2 > x1 and y2 > y1:
                    box = ((x1 + x2) / 2 / width, (y1 + y2) / 2 / height, (x2 - x1) / width, (y2 - y1) / height)
                    rows.append(" ".join(map(str, (names.index(found.findtext("name", "")), *box))))
            (copy / split / "labels" / f"{stem}.txt").write_text("\n".join(rows))
    (copy / "data.yaml").write_text(json.dumps({split: f"{split}/images" for split in SPLITS} | {"names": names}))


def train(data: Path, work: Path, args: argparse.Namespace) -> dict[str, object]:
    # Offline, and with the font that it would otherwise download.
    os.environ.update(YOLO_OFFLINE="true", YOLO_CONFIG_DIR=str(work), OMP_NUM_THREADS=str(args.threads))
    (work / "Ultralytics").mkdir()
    shutil.copy(Path(matplotlib.get_data_path()) / "fonts/ttf/DejaVuSans.ttf", work / "Ultralytics/Arial.ttf")
    import ultralytics

    start = time.perf_counter()
    model = ultralytics.YOLO("yolov8n.yaml")
    # Left alone, it keeps one core idle.
    model.add_callback("on_train_start", lambda _: torch.set_num_threads(args.threads))
    common = {"data": str(data), "imgsz": args.size, "batch": 16, "device": "cpu", "plots": False, "project": str(work)}
    model.train(**common, epochs=args.epochs, fliplr=0.5 if args.flip else 0, cache="ram", seed=args.seed)
    result: dict[str, object] = {"version": ultralytics.__version__, "wall_s": round(time.perf_counter() - start)}
    for split in SPLITS[1:]:
        box = model.val(**common, split=split).box
        result[split] = {"map50": box.map50, "map": box.map, "precision": box.mp, "recall": box.mr}
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    for flag, default in (("epochs", 40), ("size", 256), ("seed", 0), ("threads", 2)):
        parser.add_argument(f"--{flag}", type=int, default=default)
    parser.add_argument("--flip", action="store_true", help="mirror half of the images, as it does by default")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
        copy = Path(folder) / "data"
        if (args.data / "data.yaml").exists():
            shutil.copytree(args.data, copy)
        else:
            convert_voc(args.data, copy)
        result = train(copy / "data.yaml", Path(folder), args)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
