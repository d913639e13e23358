"""Times inference at batch 1 in Shohin's runtime and in its peers, on the same weights.

Each runtime has a process of its own for each number of threads, and they take turns. All must give the same outputs.
The speed-up is over the fastest peer with as many threads or fewer. Memory is what the runtime adds to the peak
resident set of a Python process with NumPy, on one thread.

A name such as mobilenet~90 has that percentage of each pointwise layer's weights set to zero.
"""

import argparse
import multiprocessing
import statistics
import subprocess
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from runtimes import RUNTIMES
from workloads import BUILD, INFERENCE, peak_mb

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


def serve(side: Side, folder: Path, size: int, pipe: Connection) -> None:
    """Answers each number of seconds with the median run over about that long."""
    image = np.random.default_rng(0).standard_normal((1, 3, size, size), np.float32)
    before = peak_mb()
    runner = RUNTIMES[side[0]](folder, image, side[1])
    for _ in range(3):
        runner.run()
    pipe.send((runner.version, peak_mb() - before, runner.first_output().flatten()))
    while seconds := pipe.recv():
        runner.run()  # Wakes its threads and refills the caches.
        times: list[float] = []
        while len(times) < 3 or sum(times) < seconds:
            start = time.perf_counter()
            runner.run()
            times.append(time.perf_counter() - start)
        pipe.send(1e3 * statistics.median(times))


def cells(figures: dict[Side, float], threads: int, form: str) -> str:
    sides = [(runtime, threads) for runtime in RUNTIMES]
    return " | ".join(format(figures[side], form).rstrip(".") if side in figures else "-" for side in sides)


def compare(name: str, size: int, rounds: int, versions: dict[str, str]) -> tuple[list[str], str]:
    """The rows of the table of times, and the row of the table of memory."""
    folder = converted(name, size)
    pipes, megabytes, outputs = {}, {}, {}
    runtimes = [runtime for runtime in RUNTIMES if runtime != "LiteRT" or suits_litert(name)]
    for side in [(runtime, threads) for threads in THREADS for runtime in runtimes]:
        pipes[side], theirs = multiprocessing.Pipe()
        multiprocessing.get_context("spawn").Process(
            target=serve, args=(side, folder, size, theirs), daemon=True
        ).start()
        theirs.close()
        versions[side[0]], megabytes[side], outputs[side] = pipes[side].recv()
    expected = outputs["ONNX Runtime", 1]
    for side, output in outputs.items():
        if not np.abs(output - expected).max() < TOLERANCE * np.abs(expected).max():
            raise SystemExit(f"{side[0]} gives other outputs than ONNX Runtime for {name}")

    samples: dict[Side, list[float]] = {side: [] for side in pipes}
    for _ in range(rounds):
        for side, pipe in pipes.items():
            time.sleep(0.05 if side[1] > 1 else 0)  # Until the last one's threads stop spinning.
            pipe.send(0.1)
            samples[side].append(pipe.recv())
        time.sleep(0.05)
    for pipe in pipes.values():
        pipe.send(0)

    ms = {side: statistics.median(times) for side, times in samples.items()}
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
