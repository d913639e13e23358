"""Times a model that `shohin quantize` made beside its float original, and beside the peers' int8.

Each peer gets the best of three files: the float model through its own quantiser, calibrated on noise since only the
time counts, and Shohin's QDQ export with unsigned or with signed weights.
LiteRT reads no ONNX, and takes part where the network has a PyTorch twin.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from inference import THREADS, converted
from turns import Contestant, median_ms
from workloads import BUILD


def shohin(*arguments: object) -> str:
    return subprocess.run([BUILD / "shohin", *map(str, arguments)], check=True, capture_output=True, text=True).stdout


def exported(model: Path, folder: Path) -> Path:
    folder.mkdir()
    for name in ("net.onnx", "net.safetensors"):
        shohin("export", model, "--out", folder / name)
    return folder


def by_onnx_runtime(source: Path, images: list[np.ndarray], folder: Path) -> Path:
    from onnxruntime import quantization

    class Reader:
        def __init__(self) -> None:
            self.left = iter(images)

        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(({"images": image} for image in self.left), None)

    folder.mkdir()
    quantization.quant_pre_process(source, folder / "folded.onnx", skip_symbolic_shape=True)
    unsigned = quantization.QuantType.QUInt8
    quantization.quantize_static(
        folder / "folded.onnx", folder / "net.onnx", Reader(), per_channel=True, activation_type=unsigned
    )
    return folder


def by_nncf(source: Path, images: list[np.ndarray], folder: Path) -> Path:
    import nncf
    import openvino

    model = openvino.Core().read_model(source)
    model.reshape(list(images[0].shape))
    quantized = nncf.quantize(model, nncf.Dataset(images), subset_size=len(images))
    openvino.save_model(quantized, folder / "net.xml", compress_to_fp16=False)
    return folder


def by_litert(twin: str, size: int) -> Path:
    folder = converted(twin, size)
    arguments = [str(Path(__file__).with_name("convert.py")), twin, str(size), str(folder), "--litert-int8"]
    subprocess.run([BUILD / "litert/bin/python", *arguments], stdout=sys.stderr, check=True)
    return folder / "int8"


def with_batch_of_one(folder: Path) -> None:
    """A batch that is left open costs the peers time."""
    import onnx

    model = onnx.load(folder / "net.onnx")
    for port in (*model.graph.input, *model.graph.output):
        port.type.tensor_type.shape.dim[0].dim_value = 1
    onnx.save(model, folder / "net.onnx")


def with_signed_weights(source: Path, folder: Path) -> Path:
    """The peers are quicker with these, though not exact on every processor."""
    import onnx

    model = onnx.load(source)
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.UINT8 and tensor.dims:  # An input's zero point is a scalar.
            signed = (onnx.numpy_helper.to_array(tensor).astype(int) - 128).astype(np.int8)
            tensor.CopyFrom(onnx.numpy_helper.from_array(signed, tensor.name))
    folder.mkdir()
    onnx.save(model, folder / "net.onnx")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("original", type=Path)
    parser.add_argument("quantized", type=Path)
    parser.add_argument("--twin", help="the network's zoo name, if networks.py has it")
    parser.add_argument("--rounds", type=int, default=9)
    args = parser.parse_args()

    work = Path(tempfile.mkdtemp())
    floats, ours = exported(args.original, work / "floats"), exported(args.quantized, work / "ours")
    with_batch_of_one(floats)
    with_batch_of_one(ours)
    signed = with_signed_weights(ours / "net.onnx", work / "signed")
    size = json.loads(shohin("info", args.original, "--json"))["input"][-1]
    images = list(np.random.default_rng(0).standard_normal((4, 1, 3, size, size), np.float32))
    entries = [
        ("Shohin float32", "Shohin", floats),
        ("Shohin int8", "Shohin", ours),
        ("ONNX Runtime", "ONNX Runtime", ours),
        ("ONNX Runtime", "ONNX Runtime", signed),
        ("ONNX Runtime", "ONNX Runtime", by_onnx_runtime(floats / "net.onnx", images, work / "ort")),
        ("OpenVINO", "OpenVINO", ours),
        ("OpenVINO", "OpenVINO", signed),
        ("OpenVINO", "OpenVINO", by_nncf(floats / "net.onnx", images, work / "nncf")),
        *([("LiteRT", "LiteRT", by_litert(args.twin, size))] if args.twin else []),
    ]
    keys = [(column, threads) for threads in THREADS for column, _, _ in entries]
    sides = [Contestant(runtime, threads, folder, size) for threads in THREADS for _, runtime, folder in entries]
    own_output, their_output = sides[1].output, sides[2].output
    ms: dict[tuple[str, int], float] = {}
    for key, value in zip(keys, median_ms(sides, args.rounds), strict=True):
        ms[key] = min(value, ms.get(key, value))
    shutil.rmtree(work)

    columns = list(dict.fromkeys(column for column, _ in keys))
    print(f"| Threads | {' | '.join(columns)} | Over float32 | Over the best peer |\n{'|--:' * (len(columns) + 3)}|")
    for threads in THREADS:
        best = min(value for (column, n), value in ms.items() if column in columns[2:] and n <= threads)
        own, cells = ms["Shohin int8", threads], " | ".join(f"{ms[column, threads]:#.3g}" for column in columns)
        print(f"| {threads} | {cells} | {ms['Shohin float32', threads] / own:.2f}x | **{best / own:.2f}x** |")
    if own_output.size == their_output.size:  # A detector's export gives decoded boxes.
        gap = np.abs(their_output - own_output).max() / np.abs(own_output).max()
        print(f"\nONNX Runtime on the export differs from Shohin by {gap:.2g} of the largest output.")


if __name__ == "__main__":
    main()
