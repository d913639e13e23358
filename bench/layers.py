"""Times single convolutions, drawn at random from real networks, in Shohin and in PyTorch, and lists the worst.

Each of the three passes is timed alone. PyTorch gets the better of its two memory layouts for each.
"""

import argparse
import random
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import astuple, dataclass

import timm
import torch
from networks import build
from torch import nn
from workloads import BUILD

OWN = ["snas:12@1-1-1", "snas:36@1-1-1", "mobilenet:0.25", "mobilenet-dense:0.5", "yolo-nas-s", "resnet9"]
TIMM = ["mobilenetv3_small_100", "efficientnet_b0", "mixnet_s", "regnety_002", "inception_v3", "convnext_atto"]
DILATED = ["resnet18", "mobilenetv2_100"]
SIZES = [96, 128, 160, 224]
BATCHES = [4, 8, 12, 16, 25, 32, 64]
PASSES = ["forward", "input gradient", "weight gradient"]
MOST_MACS = 1e9
MOST_ELEMENTS = 1e7
SECONDS = 0.03


@dataclass(frozen=True, order=True)
class Layer:
    """In the order that time_layers reads."""

    batch: int
    in_channels: int
    height: int
    width: int
    out_channels: int
    kernel_y: int
    kernel_x: int
    stride: int
    dilation: int
    padding_y: int
    padding_x: int
    groups: int
    transposed: int

    def __str__(self) -> str:
        words = [f"{self.batch}x{self.in_channels}x{self.height}x{self.width} to {self.out_channels}"]
        words += [f"{self.kernel_y}x{self.kernel_x}{' transposed' * self.transposed}"]
        options = {"stride": self.stride, "dilation": self.dilation, "groups": self.groups}
        return ", ".join(words + [f"{name} {value}" for name, value in options.items() if value > 1])


def layers_of(model: nn.Module, size: int, choose: random.Random) -> set[Layer]:
    found = set()

    def note(m: nn.Conv2d, inputs: tuple[torch.Tensor], output: torch.Tensor) -> None:
        x, batch = inputs[0], choose.choice(BATCHES)
        pixels = (x if m.transposed else output)[0, 0].numel()
        if batch * pixels * m.weight.numel() <= MOST_MACS and batch * max(x.numel(), output.numel()) <= MOST_ELEMENTS:
            numbers = [*x.shape[1:], m.out_channels, *m.kernel_size, m.stride[0], m.dilation[0], *m.padding, m.groups]
            found.add(Layer(*[batch, *numbers, int(m.transposed)]))

    for module in model.modules():
        if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
            module.register_forward_hook(note)
    model.eval()(torch.empty(1, 3, size, size))
    return found


def draw(count: int, seed: int) -> list[Layer]:
    choose = random.Random(seed)
    layers: set[Layer] = set()
    with torch.device("meta"):
        for name in OWN:
            layers |= layers_of(
                build(name), 32 if name.startswith(("snas", "resnet")) else choose.choice(SIZES), choose
            )
        for name in TIMM + DILATED:
            model = timm.create_model(name, **({"output_stride": 8} if name in DILATED else {}))
            layers |= layers_of(model, choose.choice(SIZES), choose)
    return choose.sample(sorted(layers), count)


def median_ms(run: Callable[[], object]) -> float:
    run()
    times: list[float] = []
    while len(times) < 3 or sum(times) < SECONDS:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def time_pytorch(n: Layer, layout: torch.memory_format) -> list[float]:
    outer, inner = (n.in_channels, n.out_channels) if n.transposed else (n.out_channels, n.in_channels)
    x = torch.rand(n.batch, n.in_channels, n.height, n.width).contiguous(memory_format=layout)
    w = torch.rand(outer, inner // n.groups, n.kernel_y, n.kernel_x).contiguous(memory_format=layout)
    options = ([n.stride] * 2, [n.padding_y, n.padding_x], [n.dilation] * 2, bool(n.transposed), [0, 0], n.groups)
    g = torch.convolution(x, w, None, *options)
    backward = torch.ops.aten.convolution_backward.default
    return [
        median_ms(lambda: torch.convolution(x, w, None, *options)),
        median_ms(lambda: backward(g, x, w, None, *options, [True, False, False])),
        median_ms(lambda: backward(g, x, w, None, *options, [False, True, False])),
    ]


def time_shohin(layer: Layer, threads: int) -> list[float]:
    time.sleep(0.02)  # Until PyTorch's threads stop spinning.
    line = " ".join(map(str, astuple(layer)))
    output = subprocess.check_output([BUILD / "bench/time_layers", str(threads)], input=line, text=True)
    return [float(word) for word in output.split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--layers", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--worst", type=int, default=10)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)

    rows = []
    for layer in draw(args.layers, args.seed):
        turns = [
            (
                time_shohin(layer, args.threads),
                *(time_pytorch(layer, f) for f in (torch.contiguous_format, torch.channels_last)),
            )
            for _ in range(args.rounds)
        ]
        for i, name in enumerate(PASSES):
            ours, *theirs = (statistics.median(turn[side][i] for turn in turns) for side in range(3))
            rows.append((min(theirs) / ours, name, layer, ours, min(theirs)))

    print("| Pass | Geometric mean | Median | Worst | Under 0.8x |\n|---|--:|--:|--:|--:|")
    for name in PASSES:
        ratios = [row[0] for row in rows if row[1] == name]
        middle = f"{statistics.geometric_mean(ratios):.2f}x | {statistics.median(ratios):.2f}x"
        print(
            f"| {name.capitalize()} | {middle} | {min(ratios):.2f}x | {sum(r < 0.8 for r in ratios)} of {len(ratios)} |"
        )
    print("\n| Layer | Pass | Shohin ms | PyTorch ms | Speed-up |\n|---|---|--:|--:|--:|")
    for ratio, name, layer, ours, best in sorted(rows)[: args.worst]:
        print(f"| {layer} | {name} | {ours:.3f} | {best:.3f} | {ratio:.2f}x |")


if __name__ == "__main__":
    main()
