"""Times a training step (forward, loss, backward, Adam) in Shohin and in each of PyTorch's modes.

The sides take turns, so that a busy host slows both. Each mode has a process of its own, so that its peak
memory is its own. The ratios are to PyTorch's fastest mode.
"""

import json
import multiprocessing
import statistics
import subprocess
import time
from multiprocessing.connection import Connection

from workloads import BUILD, STANDARD, Workload, parser_for, peak_mb

WARMUP_STEPS = 3


def serve_pytorch(workload: Workload, mode: str, threads: int, pipe: Connection) -> None:
    """Answers each number of seconds with the median step over about that long, and the peak memory."""
    import torch
    from networks import build

    torch.set_num_threads(threads)
    imported_mb = peak_mb()
    layout = torch.contiguous_format if mode == "eager" else torch.channels_last
    model = build(workload.model).to(memory_format=layout)
    images = torch.randn(workload.batch, 3, workload.size, workload.size).contiguous(memory_format=layout)
    labels = torch.randint(10, (workload.batch,))
    forward = torch.compile(model) if mode == "compile" else model
    optimizer = torch.optim.Adam(model.parameters(), fused=True)

    def step() -> float:
        start = time.perf_counter()
        optimizer.zero_grad()
        output = forward(images)
        (torch.nn.functional.cross_entropy(output, labels) if output.dim() == 2 else output.abs().mean()).backward()
        optimizer.step()
        return time.perf_counter() - start

    for _ in range(WARMUP_STEPS):
        step()
    pipe.send((torch.__version__, imported_mb))
    while seconds := pipe.recv():
        times: list[float] = []
        while len(times) < 3 or sum(times) < seconds:
            times.append(step())
        pipe.send((1e3 * statistics.median(times), peak_mb()))


def time_shohin(workload: Workload, threads: int) -> tuple[float, float]:
    options = f"--train --json --size {workload.size} --batch {workload.batch} --threads {threads}".split()
    result = json.loads(subprocess.check_output([BUILD / "shohin", "bench", workload.model, *options]))
    return result["median_ms"], result["peak_rss_mb"]


def compare(workload: Workload, modes: list[str], threads: int, rounds: int) -> str:
    pipes = {}
    for mode in modes:
        pipes[mode], theirs = multiprocessing.Pipe()
        multiprocessing.Process(target=serve_pytorch, args=(workload, mode, threads, theirs)).start()
        theirs.close()
        version, imported_mb = pipes[mode].recv()

    samples: dict[str, list[tuple[float, float]]] = {side: [] for side in ["shohin", *modes]}
    for _ in range(rounds):
        samples["shohin"].append(time_shohin(workload, threads))
        for mode, pipe in pipes.items():
            pipe.send(2)
            samples[mode].append(pipe.recv())
    for pipe in pipes.values():
        pipe.send(0)

    ms = {side: statistics.median(t for t, _ in rows) for side, rows in samples.items()}
    mb = {side: max(m for _, m in rows) for side, rows in samples.items()}
    best = min(modes, key=ms.__getitem__)
    cells = [f"`{workload.model}`", workload.size, workload.batch, *(f"{ms[side]:.1f}" for side in samples)]
    cells += [f"**{ms[best] / ms['shohin']:.2f}x**", f"{mb['shohin']:.0f}", f"{mb[best]:.0f}"]
    return f"| {' | '.join(map(str, cells))} | {version}, {imported_mb:.0f} MB once imported |"


def main() -> None:
    parser = parser_for(__doc__, STANDARD)
    parser.add_argument("--modes", type=lambda text: text.split(","), default="eager,channels-last,compile")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    if unknown := set(args.modes) - {"eager", "channels-last", "compile"}:
        parser.error(f"unknown modes: {', '.join(unknown)}")

    times = [f"{side} ms" for side in ["Shohin", *args.modes]]
    header = ["Network", "Size", "Batch", *times, "Speed-up", "Shohin MB", "PyTorch MB", "PyTorch"]
    print(f"| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 2)}|---|", flush=True)
    for workload in args.workloads:
        print(compare(workload, args.modes, args.threads, args.rounds), flush=True)


if __name__ == "__main__":
    main()
