"""Times inference at batch 1 in Shohin's runtime and in its peers, on the same weights.

Each runtime has a process of its own for each number of threads, and they take turns. All must give the same outputs.
The speed-up is over the fastest peer with as many threads or fewer. Memory is what the runtime adds to the peak
resident set of a Python process with NumPy, on one thread.

A name such as mobilenet~90 has that percentage of each pointwise layer's weights set to zero.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
from runtimes import RUNTIMES
from turns import Contestant, median_ms
from workloads import BUILD, INFERENCE

THREADS = [1, 2]
TOLERANCE = 1e-3
Side = tuple[str, int]


def suits_litert(name: str) -> bool:
    """Its converter refuses transposed convolutions, and would give it pruned weights as dense ones."""
    return name != "mobilenet-dense" and "~" not in name


def converted(name: str, size: int) -> Path:
    """Converts a network once, and keeps the files."""
    folder = BUILD / "networks" / f"{name}-{size}"
    folder.mkdir(parents=True, exist_ok=True)
    arguments = [str(Path(__file__).with_name("convert.py")), name, str(size), str(folder)]
    if not (folder / "net.ncnn.bin").exists():
        subprocess.run([sys.executable, *arguments], stdout=sys.stderr, check=True)
    if not (folder / "net.tflite").exists() and suits_litert(name):
        subprocess.run([str(BUILD / "litert/bin/python"), *arguments, "--litert"], stdout=sys.stderr, check=True)
    return folder


def cells(figures: dict[Side, float], threads: int, form: str) -> str:
    sides = [(runtime, threads) for runtime in RUNTIMES]
    return " | ".join(format(figures[side], form).rstrip(".") if side in figures else "-" for side in sides)


def compare(name: str, size: int, rounds: int, versions: dict[str, str]) -> tuple[list[str], str]:
    """The rows of the table of times, and the row of the table of memory."""
    folder = converted(name, size)
    runtimes = [runtime for runtime in RUNTIMES if runtime != "LiteRT" or suits_litert(name)]
    sides = {(r, threads): Contestant(r, threads, folder, size) for threads in THREADS for r in runtimes}
    expected = sides["ONNX Runtime", 1].output
    for (runtime, _), side in sides.items():
        versions[runtime] = side.version
        if not np.abs(side.output - expected).max() < TOLERANCE * np.abs(expected).max():
            raise SystemExit(f"{runtime} gives other outputs than ONNX Runtime for {name}")

    megabytes = {key: side.megabytes for key, side in sides.items()}
    ms = dict(zip(sides, median_ms(list(sides.values()), rounds), strict=True))
    rows = []
    for threads in THREADS:
        best = min(value for (runtime, n), value in ms.items() if runtime != "Shohin" and n <= threads)
        times = cells(ms, threads, "#.3g")
        rows.append(f"| `{name}` | {size} | {threads} | {times} | **{best / ms['Shohin', threads]:.2f}x** |")
    return rows, f"| `{name}` | {cells(megabytes, 1, '.0f')} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("networks", nargs="*", metavar="MODEL,SIZE", default=[f"{n},{s}" for n, s in INFERENCE.items()])
    parser.add_argument("--rounds", type=int, default=9)
    args = parser.parse_args()

    names = " | ".join(RUNTIMES)
    print(f"| Network | Size | Threads | {names} | Speed-up |\n|---{'|--:' * (len(RUNTIMES) + 3)}|", flush=True)
    memory = [f"\n| Peak MB | {names} |\n|---{'|--:' * len(RUNTIMES)}|"]
    versions: dict[str, str] = {}
    for network in args.networks:
        name, size = network.split(",")
        rows, megabytes = compare(name, int(size), args.rounds, versions)
        print("\n".join(rows), flush=True)
        memory.append(megabytes)
    print("\n".join(memory), "\n\n", ", ".join(f"{runtime} {version}" for runtime, version in versions.items()), sep="")


if __name__ == "__main__":
    main()
