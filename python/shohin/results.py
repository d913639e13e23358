"""The types of what the commands and `Model.predict` return. They are plain dictionaries, and may have more keys."""

from typing import Any, TypedDict

Metrics = dict[str, dict[str, Any]]  # By task, and then by metric.


class Classification(TypedDict):
    label: str
    score: float


class Value(TypedDict):
    value: float


class Box(Classification):
    x1: float
    y1: float
    x2: float
    y2: float


class Evaluation(TypedDict):
    model: str
    split: str
    images: int
    metrics: Metrics


class Trial(TypedDict):
    name: str
    params: int
    macs: int


class CellTrial(Trial):
    stage: str
    latency_ms: float | None
    model: str | None


class BranchSearch(Evaluation):
    params: int
    macs: int
    trials: list[Trial]


class CellSearch(Evaluation):
    trials: list[CellTrial]
    front: list[CellTrial]


class Costs(TypedDict):
    architecture: str
    input: list[int]
    params: int
    nonzero_params: int
    macs: int
    nonzero_macs: int
    file_bytes: int
    memory_bytes: int
    median_ms: float
    joules_per_image: float | None


class Comparison(TypedDict):
    model: str
    split: str
    before: Metrics
    after: Metrics
    costs: dict[str, Costs]  # "before" and "after".


class Pruning(Comparison):
    params_ratio: float
    macs_ratio: float


class Quantization(Comparison):
    drop: float
    layers: list[dict[str, str]]
