"""Times `shohin.Model.predict` on an array beside the same frame through the C API, on one thread."""

import argparse
import json
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

BUILD = Path(__file__).parents[1] / "build"
ROUNDS = 9


def output_of(*command: object) -> str:
    return subprocess.run([*map(str, command)], check=True, capture_output=True, text=True).stdout


def microseconds_in_c(model: Path) -> float:
    return 1e3 * float(re.findall(r"no resizing +(\S+)", output_of(BUILD / "bench/bench_runtime", model, 1))[0])


def microseconds_in_python(model: Path) -> float:
    sys.path.insert(0, str(BUILD / "python"))
    import shohin

    height, width = json.loads(output_of(BUILD / "shohin", "info", model, "--json"))["input"][2:]
    image = np.zeros((height, width, 3), np.uint8)
    predict = shohin.Model(model, threads=1).predict
    times = []
    for _ in range(300):
        start = time.perf_counter()
        predict(image)
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+", help="model files")
    print("| Model | C, µs | Python, µs | More |\n|---|--:|--:|--:|")
    for model in parser.parse_args().models:
        rounds = [(microseconds_in_c(model), microseconds_in_python(model)) for _ in range(ROUNDS)]
        c, python = (statistics.median(side) for side in zip(*rounds, strict=True))
        print(f"| {model} | {c:.1f} | {python:.1f} | {python - c:.1f} |")


if __name__ == "__main__":
    main()
