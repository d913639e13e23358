"""The benchmark networks in PyTorch. Those of the zoo have their parameters in the same order as Shohin's."""

import re
from collections.abc import Callable

import torch
from torch import Tensor, nn

Activation = Callable[..., nn.Module] | None


def conv_bn(
    inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1, activation: Activation = nn.ReLU
) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), *([activation(inplace=True)] if activation else []))


def classifier(channels: int, classes: int) -> nn.Sequential:
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, classes))


def mobilenet(width: float, outputs: int, dense: bool) -> nn.Sequential:
    blocks = [(64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), *[(512, 1)] * 5, (1024, 2), (1024, 1)]
    c = int(32 * width)
    layers: list[nn.Module] = [conv_bn(3, c, 3, 2, activation=nn.ReLU6)]
    for out, stride in blocks:
        layers += [conv_bn(c, c, 3, stride, c, nn.ReLU6), conv_bn(c, int(out * width), activation=nn.ReLU6)]
        c = int(out * width)
    if not dense:
        return nn.Sequential(*layers, classifier(c, outputs))
    for out in (512, 256, 128, 64, 32):
        layers += [nn.ConvTranspose2d(c, int(out * width), 3, 2, 1, 1), nn.ReLU(inplace=True)]
        c = int(out * width)
    return nn.Sequential(*layers, nn.ConvTranspose2d(c, outputs, 3, 1, 1))


class Residual(nn.Module):
    def __init__(self, c: int) -> None:
        super().__init__()
        self.body = nn.Sequential(conv_bn(c, c, 3), conv_bn(c, c, 3))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x)


def resnet9(classes: int) -> nn.Sequential:
    def down(c: int) -> nn.Sequential:
        return nn.Sequential(conv_bn(c, 2 * c, 3), nn.MaxPool2d(2))

    body = conv_bn(3, 64, 3), down(64), Residual(128), down(128), down(256), Residual(512)
    return nn.Sequential(*body, classifier(512, classes))


# The mild SNAS cells. A node is the sum of two (operation, source) edges.
NORMAL = [
    (("sep3", 0), ("sep3", 1)),
    (("skip", 0), ("dil3", 1)),
    (("skip", 0), ("skip", 1)),
    (("skip", 0), ("sep3", 1)),
]
REDUCTION = [
    (("max3", 0), ("max3", 1)),
    (("max3", 1), ("skip", 2)),
    (("max3", 1), ("skip", 2)),
    (("max3", 0), ("dil5", 2)),
]


def separable(c: int, kernel: int, stride: int, dilation: int) -> list[nn.Module]:
    depthwise = nn.Conv2d(c, c, kernel, stride, dilation * (kernel // 2), dilation, c, bias=False)
    return [nn.ReLU(), depthwise, conv_bn(c, c, activation=None)]


def edge(kind: str, c: int, stride: int) -> nn.Module:
    if kind == "skip":
        return nn.Identity()
    kernel = int(kind[-1])
    if kind.startswith("max"):
        return nn.Sequential(nn.MaxPool2d(kernel, stride, kernel // 2), nn.BatchNorm2d(c))
    if kind.startswith("dil"):
        return nn.Sequential(*separable(c, kernel, stride, 2))
    return nn.Sequential(*separable(c, kernel, stride, 1), *separable(c, kernel, 1, 1))


class FactorisedReduce(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.relu = nn.ReLU()
        self.even, self.odd = (nn.Conv2d(inputs, outputs // 2, 1, 2, bias=False) for _ in range(2))
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        x = self.relu(x)
        return self.norm(torch.cat([self.even(x), self.odd(x[:, :, 1:, 1:])], 1))


class Cell(nn.Module):
    def __init__(self, older: int, newer: int, c: int, reduces: bool, follows_reduction: bool) -> None:
        super().__init__()

        def squeeze(inputs: int) -> nn.Module:
            return nn.Sequential(nn.ReLU(), conv_bn(inputs, c, activation=None))

        self.nodes = REDUCTION if reduces else NORMAL
        self.older = FactorisedReduce(older, c) if follows_reduction else squeeze(older)
        self.newer = squeeze(newer)
        self.edges = nn.ModuleList(
            edge(kind, c, 2 if reduces and source < 2 else 1) for node in self.nodes for kind, source in node
        )

    def forward(self, older: Tensor, newer: Tensor) -> Tensor:
        states = [self.older(older), self.newer(newer)]
        for i, ((_, a), (_, b)) in enumerate(self.nodes):
            states.append(self.edges[2 * i](states[a]) + self.edges[2 * i + 1](states[b]))
        return torch.cat(states[2:], 1)


class CellNetwork(nn.Module):
    def __init__(self, c: int, depths: list[int], classes: int) -> None:
        super().__init__()
        self.stem = conv_bn(3, 3 * c, 3, activation=None)
        self.cells = nn.ModuleList()
        older = newer = 3 * c
        reductions = (depths[0], depths[0] + depths[1] + 1)
        for i in range(sum(depths) + 2):
            c *= 2 if i in reductions else 1
            self.cells.append(Cell(older, newer, c, i in reductions, i - 1 in reductions))
            older, newer = newer, 4 * c
        self.head = classifier(newer, classes)

    def forward(self, x: Tensor) -> Tensor:
        older = newer = self.stem(x)
        for cell in self.cells:
            older, newer = newer, cell(older, newer)
        return self.head(newer)


Block = Callable[[int, int, int], nn.Module]


def fused_block(inputs: int, outputs: int, stride: int) -> nn.Module:
    return conv_bn(inputs, outputs, 3, stride)


class RepBlock(nn.Module):
    """A QARepVGG block as it trains."""

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.wide = conv_bn(inputs, outputs, 3, stride, activation=None)
        # With channels last, PyTorch 2.16 crashes in the gradient of a strided 1x1 convolution of three channels.
        self.step = stride if inputs == 3 else 1
        self.narrow = nn.Conv2d(inputs, outputs, 1, stride // self.step)
        self.finish = nn.Sequential(nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))

    def forward(self, x: Tensor) -> Tensor:
        y = self.wide(x) + self.narrow(x if self.step == 1 else x[..., :: self.step, :: self.step])
        return self.finish(y + x if y.shape == x.shape else y)


class CrossStage(nn.Module):
    def __init__(self, c: int, hidden: int, depth: int, block: Block = fused_block) -> None:
        super().__init__()
        self.main, self.side, self.merge = conv_bn(c, hidden), conv_bn(c, hidden), conv_bn(2 * hidden, c)
        self.pairs = nn.ModuleList(
            nn.Sequential(block(hidden, hidden, 1), block(hidden, hidden, 1)) for _ in range(depth)
        )
        self.gains = nn.ParameterList(torch.full((1,), 0.9) for _ in range(depth))

    def forward(self, x: Tensor) -> Tensor:
        y = self.main(x)
        for gain, pair in zip(self.gains, self.pairs, strict=True):
            y = gain * y + pair(y)
        return self.merge(torch.cat([y, self.side(x)], 1))


class UpStage(nn.Module):
    def __init__(self, deep: int, level: int, fine: int, c: int, hidden: int, block: Block) -> None:
        super().__init__()
        self.deep, self.grow, self.level = conv_bn(deep, c), nn.ConvTranspose2d(c, c, 2, 2), conv_bn(level, c)
        self.fine = nn.Sequential(conv_bn(fine, c), conv_bn(c, c, 3, 2))
        self.mix = nn.Sequential(conv_bn(3 * c, c), CrossStage(c, hidden, 2, block))

    def forward(self, deep: Tensor, level: Tensor, fine: Tensor) -> tuple[Tensor, Tensor]:
        deep = self.deep(deep)
        return deep, self.mix(torch.cat([self.grow(deep), self.level(level), self.fine(fine)], 1))


class YoloNasS(nn.Module):
    def __init__(self, classes: int, block: Block) -> None:
        super().__init__()
        self.stem = block(3, 48, 2)
        self.stages = nn.ModuleList(
            nn.Sequential(block(c // 2, c, 2), CrossStage(c, hidden, depth, block))
            for c, hidden, depth in ((96, 32, 2), (192, 64, 3), (384, 96, 5), (768, 192, 2))
        )
        self.pyramid_in, self.pyramid_out = conv_bn(768, 384), conv_bn(1536, 768)
        self.up16, self.up8 = UpStage(768, 384, 192, 192, 64, block), UpStage(192, 192, 96, 96, 48, block)
        self.shrink = nn.ModuleList(conv_bn(c, c, 3, 2) for c in (96, 192))
        self.down = nn.ModuleList(CrossStage(c, 64, 2) for c in (192, 384))
        self.necks = nn.ModuleList(conv_bn(c, width) for c, width in ((96, 64), (192, 128), (384, 256)))
        self.scores, self.boxes = (
            nn.ModuleList(nn.Sequential(conv_bn(c, c, 3), nn.Conv2d(c, outputs, 1)) for c in (64, 128, 256))
            for outputs in (classes, 68)
        )

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        maps = [self.stem(x)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        pooled = [self.pyramid_in(maps[4])]
        for _ in range(3):
            pooled.append(nn.functional.max_pool2d(pooled[-1], 5, 1, 2))
        kept32, level16 = self.up16(self.pyramid_out(torch.cat(pooled, 1)), maps[3], maps[2])
        kept16, level8 = self.up8(level16, maps[2], maps[1])
        levels = [level8]
        for shrink, down, kept in zip(self.shrink, self.down, (kept16, kept32), strict=True):
            levels.append(down(torch.cat([shrink(levels[-1]), kept], 1)))
        features = [neck(level) for neck, level in zip(self.necks, levels, strict=True)]
        heads = zip(features, self.scores, self.boxes, strict=True)
        return tuple(torch.cat([scores(f), boxes(f)], 1) for f, scores, boxes in heads)


def build(name: str, outputs: int | None = None, trains: bool = False) -> nn.Module:
    """Takes a zoo name. By default there are 10 classes or one map, and a detector is as it is deployed."""
    if match := re.fullmatch(r"mobilenet(-dense)?(?::([\d.]+))?", name):
        return mobilenet(float(match[2] or 1), outputs or (1 if match[1] else 10), dense=bool(match[1]))
    if match := re.fullmatch(r"snas:(\d+)@(\d+)-(\d+)-(\d+)", name):
        c, *depths = map(int, match.groups())
        return CellNetwork(c, depths, outputs or 10)
    if name == "resnet9":
        return resnet9(outputs or 10)
    if name == "yolo-nas-s":
        return YoloNasS(10, RepBlock if trains else fused_block)
    raise SystemExit(f"there is no PyTorch twin of {name!r}")
