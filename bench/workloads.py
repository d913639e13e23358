"""The networks, sizes and batches that the benchmarks run, and where the build is."""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"


@dataclass(frozen=True)
class Workload:
    model: str
    size: int
    batch: int

    @staticmethod
    def parse(text: str) -> "Workload":
        model, size, batch = text.split(",")
        return Workload(model, int(size), int(batch))


STANDARD = [
    Workload("snas:12@4-10-4", 32, 96),
    Workload("mobilenet:0.25", 64, 64),
    Workload("mobilenet", 128, 32),
    Workload("mobilenet-dense", 128, 16),
    Workload("resnet9", 32, 64),
]


# The networks and sizes on which inference is measured.
INFERENCE = {
    "snas:12@4-10-4": 32,
    "snas:36@6-6-6": 32,
    "mobilenet:0.25": 64,
    "mobilenet": 128,
    "mobilenet-dense": 128,
    "yolo-nas-s": 320,
    "resnet9": 32,
}


def peak_mb() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def parser_for(description: str | None, workloads: list[Workload]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", type=Workload.parse, default=workloads, metavar="MODEL,SIZE,BATCH")
    return parser
