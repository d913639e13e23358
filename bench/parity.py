"""Checks Shohin's loss, gradients and batch-norm statistics against PyTorch's, from equal weights and batches.

The truth is PyTorch in float64, and an error is the norm of the difference over the norm of the truth. PyTorch's own
error in float32 is shown for scale.

Rounding puts a few of the millions of values on the other side of a ReLU's kink, or changes a maximum's winner. That
moves the gradients of a deep network by about 1%, in PyTorch's float32 as in Shohin's, and would hide a real mistake.
So the gradients are compared with PyTorch taking the branches that Shohin took. Everything else runs free.
"""

import itertools
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import torch
from networks import build
from safetensors.torch import load_file
from torch import Tensor, nn
from workloads import BUILD, STANDARD, Workload, parser_for

Results = dict[str, list[Tensor]]

TOLERANCE = 2e-4


def record_shohin(workload: Workload) -> dict[str, Tensor]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "step.safetensors"
        arguments = [workload.model, str(workload.size), str(workload.batch), str(file)]
        subprocess.run([str(BUILD / "bench" / "record_step"), *arguments], check=True)
        return load_file(file)


def take_recorded_branches(model: nn.Module, record: dict[str, Tensor]) -> None:
    recorded = (record[f"branch.{i}"] for i in itertools.count())

    def follow(module: nn.Module, inputs: tuple[Tensor], _: Tensor) -> Tensor:
        x, theirs = inputs[0], next(recorded)
        if isinstance(module, nn.MaxPool2d):
            window = module.kernel_size, module.stride, module.padding
            winners = nn.functional.max_pool2d(theirs, *window, return_indices=True)[1]
            return x.flatten(2).gather(2, winners.flatten(2)).view(winners.shape)
        passed = x * (theirs > 0)
        return torch.where(theirs < 6, passed, 6) if isinstance(module, nn.ReLU6) else passed

    for module in model.modules():
        if isinstance(module, nn.ReLU | nn.ReLU6 | nn.MaxPool2d):
            module.inplace = False
            module.register_forward_hook(follow)


def repeat_in_pytorch(
    name: str, record: dict[str, Tensor], dtype: torch.dtype, pinned: bool
) -> tuple[Results, Results]:
    """Returns PyTorch's results, and Shohin's in the same arrangement."""
    model = build(name).to(dtype)
    if pinned:
        take_recorded_branches(model, record)
    state = [t for t in model.state_dict(keep_vars=True).values() if t.is_floating_point()]
    if [t.shape for t in state] != [record[f"before.{i}"].shape for i in range(sum("before" in k for k in record))]:
        raise SystemExit(f"{name}: the two networks have different parameters")
    for i, tensor in enumerate(state):
        tensor.data.copy_(record[f"before.{i}"])

    output = model(record["images"].to(dtype))
    if output.dim() == 2:
        loss = torch.nn.functional.cross_entropy(output, record["targets"].long())
    else:
        loss = torch.nn.functional.mse_loss(output, record["targets"].to(dtype))
    loss.backward()

    theirs: Results = {"loss": [loss], "output": [output], "gradients": [], "statistics": []}
    ours: Results = {"loss": [record["loss"]], "output": [record["output"]], "gradients": [], "statistics": []}
    for i, tensor in enumerate(state):
        kind = "statistics" if tensor.grad is None else "gradients"
        theirs[kind].append(tensor if tensor.grad is None else tensor.grad)
        ours[kind].append(record[f"result.{i}"])
    return theirs, ours


def error(actual: list[Tensor], truth: list[Tensor]) -> float:
    a, b = (torch.cat([t.detach().double().flatten() for t in side]) for side in (actual, truth))
    return float((a - b).norm() / b.norm())


def check(workload: Workload) -> bool:
    record = record_shohin(workload)
    passed = True
    for pinned, kinds in ((False, ["loss", "output", "statistics"]), (True, ["gradients"])):
        truth, ours = repeat_in_pytorch(workload.model, record, torch.float64, pinned)
        theirs, _ = repeat_in_pytorch(workload.model, record, torch.float32, pinned)
        for kind in kinds:
            our_error, their_error = error(ours[kind], truth[kind]), error(theirs[kind], truth[kind])
            passed &= our_error < TOLERANCE
            verdict = "ok" if our_error < TOLERANCE else "FAILED"
            print(f"| `{workload.model}` | {kind} | {our_error:.1e} | {their_error:.1e} | {verdict} |", flush=True)
    return passed


def main() -> None:
    # Every branch point of a whole benchmark batch would take many gigabytes.
    workloads = parser_for(__doc__, [replace(workload, batch=16) for workload in STANDARD]).parse_args().workloads
    print("| Network | Quantity | Shohin's error | PyTorch's error in float32 | Result |\n|---|---|--:|--:|---|")
    results = [check(workload) for workload in workloads]
    raise SystemExit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
