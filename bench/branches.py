"""Runs `shohin search branches` on real and composed sets. DATA holds the folders utkface, mtfl and cifar10.

table      Remakes the built-in trials from the heuristic's runs. Build again afterwards.
faces      Sets the four methods side by side on UTKFace and MTFL.
conflict   The same on tasks that conflict and on tasks that agree.

Runs have one thread each, and are kept in build/branches: delete it to run them again.
"""

import argparse
import json
import statistics
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from composed_sets import SETS, composed
from workloads import BUILD

METHODS = ["heuristic", "predictive", "shared", "separate"]
SEEDS = [0, 1, 2]
RUNS = BUILD / "branches"


@dataclass(frozen=True)
class Case:
    data: str
    tasks: str = ""
    epochs: int = 10
    model: str = "mobilenet:0.25"
    size: int | None = None
    green: float = 0.1
    seeds: tuple[int, ...] = (0,)
    methods: tuple[str, ...] = tuple(METHODS)


UTKFACE = Case("utkface", "gender,race,age", 6, seeds=tuple(SEEDS))
MTFL = Case("mtfl", "gender,smile,glasses,pose", 40, size=64)
FACES = [replace(UTKFACE, epochs=10, methods=tuple(METHODS[1:])), UTKFACE]
FACES += [replace(UTKFACE, tasks="race,age,gender", seeds=(0,)), MTFL]
CONFLICT = [Case(name, green=0.03, seeds=tuple(SEEDS)) for name in ["cifar-quarters", "cifar-nested"]]
OTHERS = [Case(name) for name in SETS if name not in [case.data for case in CONFLICT]]
OTHERS += [Case(name, epochs=4, model="resnet9:0.125") for name in ["cifar-two-planes", "cifar-row"]]
OTHERS += [Case("builtin:digit-tasks", epochs=20, model="resnet9:0.125")]
OTHERS += [Case("builtin:shapes", epochs=15)]


def shohin(*arguments: object) -> str:
    command = [str(BUILD / "shohin"), *map(str, arguments), "--json", "--threads", "1"]
    return subprocess.check_output(command, text=True)


def folder_of(case: Case, method: str, seed: int) -> Path:
    return RUNS / "_".join([case.data, case.tasks, case.model, str(case.epochs), method, str(seed)])


def search(data: Path, case: Case, method: str, seed: int) -> dict[str, Any]:
    folder = folder_of(case, method, seed)
    result = folder / "result.json"
    if not result.exists():
        source = composed(case.data, data / "cifar10", BUILD / "composed") if case.data in SETS else data / case.data
        options = ["--model", case.model, "--epochs", case.epochs, "--method", method, "--seed", seed, "--out", folder]
        options += ["--tasks", case.tasks] * bool(case.tasks) + ["--size", case.size] * bool(case.size)
        options += ["--green", case.green] * (method in METHODS[:2])
        start = [case.data if case.data.startswith("builtin:") else source, *options]
        result.write_text(shohin("search", "branches", *(["--resume", folder] if folder.exists() else start)))
    return dict(json.loads(result.read_text()))


def make_table(data: Path) -> None:
    lines: list[str] = []
    for case in CONFLICT + OTHERS + FACES:
        for seed in case.seeds * ("heuristic" in case.methods):
            search(data, case, "heuristic", seed)
            header, *rows = (folder_of(case, "heuristic", seed) / "trials.csv").read_text().splitlines(keepends=True)
            lines += rows
    (BUILD.parent / "src/shohin/nas/branches/trials.csv").write_text(header + "".join(lines))


def seconds_of_training(folder: Path) -> float:
    return float((folder / "metrics.csv").read_text().splitlines()[-1].split(",")[1])


def row(data: Path, case: Case, method: str, training_seconds: float) -> list[str]:
    runs = [search(data, case, method, seed) for seed in case.seeds]
    cells = [method]
    for task in runs[0]["metrics"]:
        scores = [run["metrics"][task] for run in runs]
        is_share = "accuracy" in scores[0]
        mean = statistics.mean(score["accuracy" if is_share else "mae"] for score in scores)
        cells.append(f"{mean:.1%}" if is_share else f"{mean:.2f}")
    shared = ["+".join(str(trial["layers"]) for trial in run["trials"] if trial["chosen"]) for run in runs]
    latency = statistics.mean(json.loads(shohin("bench", run["model"], "--steps", 2000))["median_ms"] for run in runs)
    seconds = statistics.mean(run["search"]["seconds"] for run in runs)
    macs = statistics.mean(run["macs"] for run in runs)
    cost = [f"{macs / 1e6:.2f}M", f"{1e3 * latency:.0f}", f"{seconds:.1f}", f"{seconds / training_seconds:.2f}"]
    return [*cells, ", ".join(dict.fromkeys(shared)), *cost]


def compare(data: Path, case: Case) -> None:
    shared = [search(data, case, "shared", seed) for seed in case.seeds]
    tasks = list(shared[0]["metrics"])
    training_seconds = statistics.mean(seconds_of_training(folder_of(case, "shared", seed)) for seed in case.seeds)
    header = ["Method", *tasks, "Shared layers", "MACs", "Latency, µs", "Search, s", "In trainings"]
    print(f"\n{case}\n\n| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 1)}|")
    for method in case.methods:
        print(f"| {' | '.join(row(data, case, method, training_seconds))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["table", "faces", "conflict"])
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    if args.what == "table":
        make_table(args.data)
    for case in {"faces": FACES, "conflict": CONFLICT}.get(args.what, []):
        compare(args.data, case)


if __name__ == "__main__":
    main()
