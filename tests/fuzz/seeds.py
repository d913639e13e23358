"""Writes a valid case for each parser: seeds.py PROGRAM FOLDER. Prints each case's name, parser and file."""

import json
import struct
import subprocess
import sys
from pathlib import Path

PROGRAM, ROOT = sys.argv[1], Path(sys.argv[2])
IMAGES = [f"{i}.jpg" for i in range(3)]  # Images are known by their content.
BOXES = {
    "images": [{"id": i, "file_name": name, "width": 4, "height": 4} for i, name in enumerate(IMAGES)],
    "categories": [{"id": 1, "name": "cat"}, {"id": 7, "name": "dog"}],
    "annotations": [
        {"id": i, "image_id": i, "category_id": 1 + i % 2 * 6, "bbox": [0, 1, 2.5, 3], "iscrowd": 0} for i in range(3)
    ],
}
VOC = (
    "<annotation><filename>0.jpg</filename><size><width>4</width><height>4</height></size><object><name>cat</name>"
    "<difficult>0</difficult><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>3</xmax><ymax>4</ymax></bndbox></object></annotation>"
)
YOLO = {"0.txt": "0 0.5 0.5 0.4 0.3\n1 0.1 0.1 0.9 0.1 0.5 0.8\n", "data.yaml": "train: .\nnc: 2\nnames: [cat, dog]\n"}
EDGES = "[('sep_conv_3x3', 0), ('max_pool_3x3', 1), ('skip_connect', 2), ('dil_conv_5x5', 1)]"


def shohin(*arguments):
    subprocess.run([PROGRAM, *arguments], cwd=ROOT, check=True, capture_output=True)


def case(name, parser, files):
    """The first file is the one to change."""
    folder = ROOT / name
    folder.mkdir(exist_ok=True)
    for file, content in files.items():
        (folder / file).write_bytes(content if isinstance(content, bytes) else content.encode())
    print(name, parser, folder / next(iter(files)))


def data(name, files):
    case(
        name, "data", files | {image: b"P5 4 4 255\n" + bytes(range(i, 200, 9))[:16] for i, image in enumerate(IMAGES)}
    )


def made(path):
    return (ROOT / path).read_bytes()


def graph_of(model):
    (length,) = struct.unpack("<Q", model[:8])
    return json.loads(model[8 : 8 + length])["__metadata__"]["shohin.graph"]


brief = ["--epochs", "1", "--limit", "64"]
shohin("train", "builtin:digits", "--model", "resnet9:0.01", *brief, "--out", "dense")
shohin("prune", "dense", "builtin:digits", "--macs", "2.5", "--method", "uniform", *brief, "--out", "sparse")
shohin("quantize", "sparse", "builtin:digits", "--all-layers", "--max-drop", "100", "--out", "int8")
shohin(
    "search",
    "cells",
    "builtin:digits",
    "--channels",
    "4",
    "--briefs",
    "2",
    "--finalists",
    "1",
    *brief,
    "--out",
    "front",
)
shohin("search", "branches", "builtin:digit-tasks", "--model", "resnet9:0.01", *brief, "--out", "tree")
shohin("profile", "--time", "1s", "--out", "board.json")

case("model", "model", {"model.safetensors": made("int8/model.safetensors")})
for run in ("dense", "int8"):
    model = made(f"{run}/model.safetensors")
    case(f"graph-{run}", "graph", {"graph.json": graph_of(model), "model.safetensors": model})
    shohin("export", run, "--out", f"{run}.onnx")
    case(f"onnx-{run}", "onnx", {"net.onnx": made(f"{run}.onnx")})
case("checkpoint", "checkpoint", {"checkpoint.safetensors": made("dense/checkpoint.safetensors")})
genotype = f"Genotype(normal={EDGES}, normal_concat=range(2, 4), reduce={EDGES}, reduce_concat=[2, 3])"
case("genotype", "genotype", {"genotype.txt": genotype})
case("name", "name", {"name.txt": "cells:darts:8@1-2-3"})
case("profile", "profile", {"board.json": made("board.json")})
case("cells", "cells", {"trials.json": made("front/trials.json")})
case("trials", "trials", {"trials.csv": made("tree/trials.csv")})

data("csv", {"labels.csv": 'image,age,kind,split\n0.jpg,31.5,"cat",train\n1.jpg,,dog,train\n2.jpg,2,cat,test\n'})
data("coco", {"annotations.json": json.dumps(BOXES)})
data("voc", {"0.xml": VOC})
data("yolo", YOLO)
data("yolo-config", dict(reversed(YOLO.items())))
data("mtfl", {"training.txt": "".join(f"{image} 1 2 3 1 2 3 1 2 3 1 1 2 1 3\n" for image in IMAGES)})
data("celeba", {"list_attr_celeba.txt": "3\nMale Young\n" + "".join(f"{image} 1 -1\n" for image in IMAGES)})
idx = {"train-images-idx3-ubyte": struct.pack(">4I", 0x803, 2, 2, 2) + bytes(8)}
case("idx", "data", idx | {"train-labels-idx1-ubyte": struct.pack(">2I2B", 0x801, 2, 0, 1)})
case("cifar", "data", {"data_batch_1.bin": bytes([3]) + bytes(3072)})
