"""Runs the `shohin` commands in the README and the manual, briefly and on tiny made-up data."""

import json
import re
import shlex
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from shohin.commands import PROGRAM

ROOT = Path(__file__).parents[2]
# These need a GPU, a cross-compiler or a public dataset, or are a synopsis. Only their options' names are checked.
OUT_OF_REACH = re.compile(r"cuda|aarch64| (cifar10|celeba|mtfl|utkface|camvid|digits)\b| (DATA|MODEL|DIR|RUN)\b|\[")


def blocks():
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        for number, block in enumerate(re.findall(r"```sh\n(.*?)```", page.read_text(), re.S)):
            if lines := re.findall(r"^(?:build/)?shohin (.*)", block.replace("\\\n", ""), re.M):
                yield pytest.param([re.sub(r" +# .*", "", line) for line in lines], id=f"{page.stem}-{number}")


def run(folder, line):
    done = subprocess.run([PROGRAM, *shlex.split(line)], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"shohin {line}\n{done.stderr}"
    return done.stdout


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """What the commands take for granted."""
    home = tmp_path_factory.mktemp("home")
    rows = ["image,gender,race,age"]
    for i in range(40):
        image = b"P6 32 32 255\n" + np.random.default_rng(i).bytes(32 * 32 * 3)  # It is known by its content.
        for name in (f"photos/{i % 2}/{i}", f"moved-photos/{i % 2}/{i}", f"roboflow-export/train/images/{i}"):
            write(home / f"{name}.jpg", image)
        write(home / f"roboflow-export/train/labels/{i}.txt", "0 0.5 0.5 0.5 0.5\n")
        rows.append(f"photos/{i % 2}/{i}.jpg,{'fm'[i % 2]},{'abc'[i % 3]},{20.5 + i}")
    header = json.dumps({"images": {"dtype": "U8", "shape": [1, 3, 32, 32], "data_offsets": [0, 3072]}}).encode()
    for name, content in {
        "photo.jpg": image,
        "new-photo.jpg": image,
        "faces.csv": "\n".join(rows),
        "classes.txt": "cat\ndog\n",
        "roboflow-export/data.yaml": "train: ../train/images\nnames: [digit]\n",
        "in.safetensors": struct.pack("<Q", len(header)) + header + bytes(3072),
    }.items():
        write(home / name, content)
    run(home, "train photos --model resnet18:0.2 --epochs 1 --out resnet18")
    for name in ("1", "photos", "small"):
        shutil.copytree(home / "resnet18", home / "runs" / name)
    for name in ("net", "backbone"):
        run(home, f"export resnet9:0.1 --classes 2 --out {name}.onnx")
    run(home, "profile --time 1s --out board.json")
    return home


def shortened(folder, line):
    line = re.sub(r" --(time|epochs) \S+", "", line)
    if line.startswith("prune") and "--target" in line:
        whole = json.loads(run(folder, f"info {line.split()[1]} --target board.json --json"))["estimated_ms"]
        line = line.replace("15ms", f"{whole:.4f}ms")
    for start, more in {
        "profile": "--time 1s",
        "bench .*--energy": "--energy-window 0.05s",
        "bench": "--steps 3",
        "search cells": "--channels 4 --briefs 2 --finalists 1",
        "train|prune|search (branches|cells)": "--epochs 1 --limit 16",
    }.items():
        line += f" {more}" if re.match(start, line) and "--resume" not in line else ""
    return line


@pytest.mark.parametrize("lines", blocks())
def test_commands(lines, home, tmp_path):
    folder = shutil.copytree(home, tmp_path / "home")
    for made in re.findall(r"--out (\S+)", " ".join(lines)):
        subprocess.run(["rm", "-rf", made], cwd=folder, check=True)
    if lines[0].startswith("search"):
        shutil.rmtree(folder / "runs")
    for line in lines:
        if not OUT_OF_REACH.search(line):
            run(folder, shortened(folder, line))
            continue
        command = re.match(r"(search )?\w+", line)[0]
        assert set(re.findall(r"--[\w-]+", line)) <= set(re.findall(r"--[\w-]+", run(folder, f"{command} --help")))
