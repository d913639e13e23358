"""The commands as functions. Each runs the `shohin` program, which shares no threads or libraries with Python.

Keyword arguments are the command's options: `max_latency="15ms"` is `--max-latency 15ms`. True gives a flag, None and
False give nothing, and a list is joined by commas.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from ._native import InputError
from .results import BranchSearch, CellSearch, Evaluation, Pruning, Quantization

PROGRAM = Path(__file__).with_name("bin") / "shohin"

Place = str | os.PathLike[str]
Option = Place | float | bool | Sequence[str | float] | None


class BudgetError(RuntimeError):
    """A limit that was set cannot be met."""


def _words(options: dict[str, Option]) -> Iterator[str]:
    for key, value in options.items():
        name = "--" + key.replace("_", "-")
        if key == "augment" and value is not None and not value:
            yield f"{name}=none"
        elif value is True:
            yield name
        elif isinstance(value, list | tuple):
            yield f"{name}={','.join(map(str, value))}"
        elif value is not None and value is not False:
            yield f"{name}={os.fspath(value) if isinstance(value, os.PathLike) else value}"


def _relay(progress: IO[str]) -> str:
    """Shows progress where Python's own would go, as in a notebook. Returns the error, if one ends it."""
    for line in progress:
        if line.startswith("error: "):
            return (line.removeprefix("error: ") + progress.read()).strip()
        print(line, end="", file=sys.stderr, flush=True)
    return ""


def _run(command: str, places: Sequence[Place | None], options: dict[str, Option]) -> Any:  # noqa: ANN401
    given = [os.fspath(place) for place in places if place is not None]
    arguments = [str(PROGRAM), *command.split(), "--json", *_words(options), *(["--", *given] if given else [])]
    with (
        tempfile.TemporaryFile() as result,
        subprocess.Popen(arguments, stdout=result, stderr=subprocess.PIPE, text=True, errors="replace") as process,
    ):
        assert process.stderr
        try:
            error = _relay(process.stderr)
        except BaseException:  # It saves its work, and says how to resume.
            process.send_signal(signal.SIGINT)
            with suppress(OSError):
                _relay(process.stderr)
            process.wait()
            raise
        if status := process.wait():
            raise {2: InputError, 3: BudgetError}.get(status, RuntimeError)(error or f"shohin ended with {status}")
        result.seek(0)
        return json.load(result)


def train(data: Place | None = None, **options: Option) -> Evaluation:
    """`shohin train`. With `resume` it needs no data, here and below."""
    return _run("train", [data], options)


def evaluate(model: Place, data: Place, **options: Option) -> Evaluation:
    """`shohin eval`."""
    return _run("eval", [model, data], options)


def search_branches(data: Place | None = None, **options: Option) -> BranchSearch:
    """`shohin search branches`."""
    return _run("search branches", [data], options)


def search_cells(data: Place | None = None, **options: Option) -> CellSearch:
    """`shohin search cells`."""
    return _run("search cells", [data], options)


def prune(model: Place | None = None, data: Place | None = None, **options: Option) -> Pruning:
    """`shohin prune`."""
    return _run("prune", [model, data], options)


def quantize(model: Place, data: Place, **options: Option) -> Quantization:
    """`shohin quantize`."""
    return _run("quantize", [model, data], options)
