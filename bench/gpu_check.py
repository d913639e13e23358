"""Checks the CUDA back end on this machine's GPU, and prints one table. It runs inside the kit that
`scripts/gpu-check --pack` makes, and needs only the driver, compute-sanitizer and PyTorch besides.

The exit status is 0 if every row passes. What does not finish in time fails.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

from speed import MODES, Machine, Peer, take_turns
from workloads import Workload

KIT = Path(__file__).resolve().parent
# The least speed-up over PyTorch's fastest mode.
TARGETS = {
    Workload("mobilenet", 128, 32): 1.5,
    Workload("snas:12@4-10-4", 32, 96): 3.0,
    Workload("snas:36@6-6-6", 32, 96): 2.0,
}
SANITIZED_TESTS = {
    "memcheck": "every op*,every gradient*,a small network*,the warp*",
    "racecheck": "every op*,a small network*",
    "synccheck": "every op*,a small network*",
}
SECONDS_TO_TIME = 40  # A workload, once PyTorch has compiled it.

Outcome = tuple[bool, str]
Row = tuple[str, bool, str]


class CheckError(Exception):
    pass


@cache
def launcher() -> tuple[str, ...]:
    """What starts the kit's programs: this machine's C library if it is new enough, and otherwise the kit's."""
    libraries = ":".join(filter(None, [str(KIT / "lib"), os.environ.get("LD_LIBRARY_PATH")]))
    native = ("env", f"LD_LIBRARY_PATH={libraries}")
    if subprocess.run([*native, KIT / "shohin", "--version"], capture_output=True).returncode == 0:
        return native
    return (str(next((KIT / "glibc").glob("ld-linux*"))), "--library-path", f"{KIT / 'glibc'}:{libraries}")


def run(command: list[Any], deadline: float) -> str:
    """Returns the standard output. The whole of a failure's goes to standard error."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=deadline - time.monotonic())
    if done.returncode == 0:
        return done.stdout
    output = (done.stdout + done.stderr).strip() or f"exit status {done.returncode}"
    print(output[-4000:], file=sys.stderr)
    raise CheckError(output.splitlines()[-1])


def shohin(words: str, deadline: float) -> dict[str, Any]:
    return json.loads(run([*launcher(), KIT / "shohin", *words.split(), "--json"], deadline))


def test(deadline: float, tool: str | None = None) -> Outcome:
    command = [*launcher(), str(KIT / "test_gpu")]
    if tool:
        sanitizer = shutil.which("compute-sanitizer", path=f"{os.environ['PATH']}:/usr/local/cuda/bin")
        if not sanitizer:
            raise CheckError("compute-sanitizer is not on the PATH")
        options = f"--tool {tool} --error-exitcode 1 --target-processes all".split()
        command = [sanitizer, *options, *command, f"--test-case={SANITIZED_TESTS[tool]}"]
    counts = next(line for line in run(command, deadline).splitlines() if "assertions:" in line)
    passed = int(counts.split("|")[1].split()[0])
    return passed > 0, f"{passed} assertions"


def train(deadline: float) -> Outcome:
    with tempfile.TemporaryDirectory() as scratch:
        options = f"builtin:digits --model resnet9:0.25 --epochs 10 --out {scratch}/run"
        trained = shohin(f"train {options} --device cuda", deadline)
        again = shohin(f"eval {scratch}/run builtin:digits --device cpu", deadline)
    on_gpu, on_cpu = (result["metrics"]["class"]["accuracy"] for result in (trained, again))
    return on_gpu >= 0.95 and abs(on_gpu - on_cpu) <= 0.01, f"accuracy {on_gpu:.1%}, and {on_cpu:.1%} on the CPU"


def race(workload: Workload, machine: Machine, compiled: Peer) -> Outcome:
    *others, compiled_mode = MODES["cuda"]
    peers = {compiled_mode: compiled.ready()}
    try:
        for mode in others:
            peers[mode] = Peer(workload, mode, machine)
            peers[mode].ready(SECONDS_TO_TIME)
        ms, _ = take_turns(workload, machine, peers, rounds=2)
    finally:
        for peer in peers.values():
            peer.stop()
    ratio = min(ms[mode] for mode in peers) / ms["shohin"]
    times = ", ".join(f"{side} {t:.2f} ms" for side, t in ms.items())
    return ratio >= TARGETS[workload], f"**{ratio:.2f}x**, needs {TARGETS[workload]}x: {times}"


def attempt(name: str, check: Callable[[], Outcome]) -> Row:
    try:
        passed, text = check()
    except (TimeoutError, subprocess.TimeoutExpired):
        passed, text = False, "not finished in time"
    except EOFError:
        passed, text = False, "PyTorch failed; see standard error"
    except (CheckError, subprocess.CalledProcessError) as error:
        passed, text = False, str(error)
    print(f"{name}: {text}", file=sys.stderr, flush=True)
    return name, passed, text


def correctness(deadline: float) -> Iterator[Row]:
    checks = {"Tests, in fp32 and TF32": partial(test, deadline), "Training on the digits": partial(train, deadline)}
    checks |= {f"Tests under {tool}": partial(test, deadline, tool) for tool in SANITIZED_TESTS}
    with ThreadPoolExecutor(len(checks)) as pool:
        yield from pool.map(attempt, checks, checks.values())


def speed(precision: str, deadline: float) -> Iterator[Row]:
    """PyTorch compiles all networks at once, which takes minutes. Nothing is timed until that is over."""
    machine = Machine(device="cuda", precision=precision, shohin=(*launcher(), str(KIT / "shohin")))
    compiled = {workload: Peer(workload, MODES["cuda"][-1], machine) for workload in TARGETS}
    compiling_ends = deadline - len(TARGETS) * SECONDS_TO_TIME
    late = [w for w, peer in compiled.items() if not peer.pipe.poll(max(0, compiling_ends - time.monotonic()))]
    for workload in late:
        compiled[workload].stop()
    for workload, peer in compiled.items():
        name = f"Step of `{workload.model}`, size {workload.size}, batch {workload.batch}, {precision}"
        if workload in late:
            yield name, False, "PyTorch did not compile it in time; try --only speed"
        else:
            yield attempt(name, partial(race, workload, machine, peer))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=7.5, help="the limit for everything; default: 7.5")
    parser.add_argument("--only", choices=["correctness", "speed"], help="give that half all the time")
    args = parser.parse_args()
    start, seconds = time.monotonic(), 60 * args.minutes
    try:
        device = shohin("bench mobilenet:0.25 --size 32 --steps 1 --device cuda", start + seconds)["device"]
    except CheckError:
        sys.exit(1)

    rows: list[Row] = []
    if args.only != "speed":
        rows += correctness(start + (seconds if args.only else seconds / 4))
    if args.only != "correctness":
        rows += speed("tf32" if device.endswith("tf32)") else "fp32", start + seconds)
    print(f"| {device} | Passed | Result |\n|---|---|---|")
    for name, passed, text in rows:
        print(f"| {name} | {'yes' if passed else '**no**'} | {text} |")
    sys.exit(0 if all(passed for _, passed, _ in rows) else 1)


if __name__ == "__main__":
    main()
