"""Times a training step (forward, loss, backward, Adam) in Shohin and in each of PyTorch's modes.

The sides take turns, so that a busy host slows both. Each mode has a process of its own, so that its peak
memory is its own. The ratios are to PyTorch's fastest mode.
"""

import json
import multiprocessing
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection

from workloads import BUILD, STANDARD, Workload, parser_for, peak_mb

WARMUP_STEPS = 3
# A mode that ends in "-graph" replays the whole step, Adam included, as one CUDA graph.
MODES = {
    "cpu": ["eager", "channels-last", "compile"],
    "cuda": ["eager-graph", "channels-last-graph", "compile-graph"],
}


@dataclass(frozen=True)
class Machine:
    """What both sides run on."""

    threads: int = 2
    device: str = "cpu"
    precision: str = "fp32"
    shohin: tuple[str, ...] = (str(BUILD / "shohin"),)


def as_cuda_graph(step: Callable[[], None]) -> Callable[[], None]:
    import torch

    # Compiling and choosing algorithms must be over before the capture, and not on the default stream.
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(WARMUP_STEPS):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def serve_pytorch(workload: Workload, mode: str, machine: Machine, pipe: Connection) -> None:
    """Answers each number of seconds with the median step over about that long, and the peak memory."""
    import torch
    from networks import build

    torch.set_num_threads(machine.threads)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = machine.precision == "tf32"
    imported_mb = peak_mb()
    device, graphed = machine.device, mode.endswith("-graph")
    layout = torch.contiguous_format if mode.startswith("eager") else torch.channels_last
    model = build(workload.model, trains=True).to(device, memory_format=layout)
    images = torch.randn(workload.batch, 3, workload.size, workload.size).to(device, memory_format=layout)
    labels = torch.randint(10, (workload.batch,), device=device)
    forward = torch.compile(model) if mode.startswith("compile") else model
    optimizer = torch.optim.Adam(model.parameters(), fused=True, capturable=graphed)

    def train() -> None:
        optimizer.zero_grad()
        output = forward(images)
        if isinstance(output, tuple):
            output = torch.cat([grid.flatten(2) for grid in output], 2)
        (torch.nn.functional.cross_entropy(output, labels) if output.dim() == 2 else output.abs().mean()).backward()
        optimizer.step()

    run = as_cuda_graph(train) if graphed else train

    def step() -> float:
        start = time.perf_counter()
        run()
        if device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter() - start

    for _ in range(WARMUP_STEPS):
        step()
    pipe.send(f"{torch.__version__}, {imported_mb:.0f} MB once imported")
    while True:
        seconds = pipe.recv()
        times: list[float] = []
        while len(times) < 3 or sum(times) < seconds:
            times.append(step())
        pipe.send((1e3 * statistics.median(times), peak_mb()))


class Peer:
    """PyTorch in one mode. It gets ready in the background."""

    def __init__(self, workload: Workload, mode: str, machine: Machine) -> None:
        self.version = ""
        self.pipe, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.Process(target=serve_pytorch, args=(workload, mode, machine, theirs))
        self.process.start()
        theirs.close()

    def ready(self, timeout: float | None = None) -> "Peer":
        """Call it once. Raises a TimeoutError, or an EOFError if PyTorch has failed."""
        if not self.pipe.poll(timeout):
            raise TimeoutError
        self.version = self.pipe.recv()
        return self

    def time(self) -> tuple[float, float]:
        self.pipe.send(2)
        return self.pipe.recv()

    def stop(self) -> None:
        self.process.terminate()
        self.process.join()


def time_shohin(workload: Workload, machine: Machine) -> tuple[float, float]:
    options = f"--train --json --size {workload.size} --batch {workload.batch} --threads {machine.threads}"
    options += f" --device {machine.device} --precision {machine.precision}"
    result = json.loads(subprocess.check_output([*machine.shohin, "bench", workload.model, *options.split()]))
    return result["median_ms"], result["peak_rss_mb"]


def take_turns(
    workload: Workload, machine: Machine, peers: dict[str, Peer], rounds: int
) -> tuple[dict[str, float], dict[str, float]]:
    """The median milliseconds and the peak megabytes, of "shohin" and of each peer."""
    samples: dict[str, list[tuple[float, float]]] = {side: [] for side in ["shohin", *peers]}
    for _ in range(rounds):
        samples["shohin"].append(time_shohin(workload, machine))
        for mode, peer in peers.items():
            samples[mode].append(peer.time())
    ms = {side: statistics.median(t for t, _ in rows) for side, rows in samples.items()}
    return ms, {side: max(m for _, m in rows) for side, rows in samples.items()}


def compare(workload: Workload, modes: list[str], machine: Machine, rounds: int) -> str:
    peers: dict[str, Peer] = {}
    try:
        for mode in modes:
            peers[mode] = Peer(workload, mode, machine).ready()
        ms, mb = take_turns(workload, machine, peers, rounds)
    finally:
        for peer in peers.values():
            peer.stop()

    best = min(modes, key=ms.__getitem__)
    cells = [f"`{workload.model}`", workload.size, workload.batch, *(f"{t:.1f}" for t in ms.values())]
    cells += [f"**{ms[best] / ms['shohin']:.2f}x**", f"{mb['shohin']:.0f}", f"{mb[best]:.0f}", peers[best].version]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = parser_for(__doc__, [*STANDARD, Workload("yolo-nas-s", 320, 8)])
    parser.add_argument("--device", choices=list(MODES), default="cpu")
    parser.add_argument("--precision", choices=["fp32", "tf32"], default="fp32")
    parser.add_argument("--modes", type=lambda text: text.split(","), help=f"default, by device: {MODES}")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    modes = args.modes or MODES[args.device]
    if unknown := set(modes) - {*MODES["cpu"], *MODES[args.device]}:
        parser.error(f"unknown modes: {', '.join(unknown)}")

    times = [f"{side} ms" for side in ["Shohin", *modes]]
    header = ["Network", "Size", "Batch", *times, "Speed-up", "Shohin MB", "PyTorch MB", "PyTorch"]
    print(f"| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 2)}|---|", flush=True)
    for workload in args.workloads:
        print(compare(workload, modes, Machine(args.threads, args.device, args.precision), args.rounds), flush=True)


if __name__ == "__main__":
    main()
