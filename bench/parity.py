"""Checks Shohin's loss, gradients and batch-norm statistics against PyTorch's, from equal weights and batches.

Rounding decides on which side of a ReLU's kink a few values fall, and a deep network magnifies that. So both
engines' float32 results are measured against PyTorch in float64. Shohin passes if its error is under 1e-5, or at
most three times that of PyTorch in float32. An error is the norm of the difference over the norm of the truth.
"""

import subprocess
import tempfile
from pathlib import Path

import torch
from networks import build
from safetensors.torch import load_file
from torch import Tensor
from workloads import BUILD, Workload, parser_for

Results = dict[str, list[Tensor]]


def record_shohin(workload: Workload) -> dict[str, Tensor]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "step.safetensors"
        arguments = [workload.model, str(workload.size), str(workload.batch), str(file)]
        subprocess.run([str(BUILD / "bench" / "record_step"), *arguments], check=True)
        return load_file(file)


def repeat_in_pytorch(name: str, record: dict[str, Tensor], dtype: torch.dtype) -> tuple[Results, Results]:
    """Returns PyTorch's results, and Shohin's in the same arrangement."""
    model = build(name).to(dtype)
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


def main() -> None:
    workloads = parser_for(__doc__).parse_args().workloads
    print("| Network | Quantity | Shohin's error | PyTorch's error in float32 | Result |\n|---|---|--:|--:|---|")
    passed = True
    for workload in workloads:
        record = record_shohin(workload)
        truth, ours = repeat_in_pytorch(workload.model, record, torch.float64)
        theirs, _ = repeat_in_pytorch(workload.model, record, torch.float32)
        for kind in truth:
            our_error, their_error = error(ours[kind], truth[kind]), error(theirs[kind], truth[kind])
            ok = our_error <= max(1e-5, 3 * their_error)
            passed &= ok
            print(f"| `{workload.model}` | {kind} | {our_error:.1e} | {their_error:.1e} | {'ok' if ok else 'FAILED'} |")
    raise SystemExit(0 if passed else 1)


if __name__ == "__main__":
    main()
