"""Times runtimes at batch 1. Each has a process of its own, and they take turns."""

import multiprocessing
import statistics
import time
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from runtimes import RUNTIMES
from workloads import peak_mb


def serve(runtime: str, threads: int, folder: Path, size: int, pipe: Connection) -> None:
    """Answers each number of seconds with the median run over about that long."""
    image = np.random.default_rng(0).standard_normal((1, 3, size, size), np.float32)
    before = peak_mb()
    runner = RUNTIMES[runtime](folder, image, threads)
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


class Contestant:
    def __init__(self, runtime: str, threads: int, folder: Path, size: int) -> None:
        self.threads = threads
        self.pipe, theirs = multiprocessing.Pipe()
        arguments = (runtime, threads, folder, size, theirs)
        multiprocessing.get_context("spawn").Process(target=serve, args=arguments, daemon=True).start()
        theirs.close()
        self.version, self.megabytes, self.output = self.pipe.recv()


def median_ms(contestants: list[Contestant], rounds: int) -> list[float]:
    """Ends their processes too."""
    samples: list[list[float]] = [[] for _ in contestants]
    for _ in range(rounds):
        for contestant, own in zip(contestants, samples, strict=True):
            time.sleep(0.05 if contestant.threads > 1 else 0)  # Until the last one's threads stop spinning.
            contestant.pipe.send(0.1)
            own.append(contestant.pipe.recv())
        time.sleep(0.05)
    for contestant in contestants:
        contestant.pipe.send(0)
    return [statistics.median(own) for own in samples]
