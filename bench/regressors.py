"""Compares the five regressors and their four metrics with scikit-learn's, on synthetic tables.

Trees choose at random between equally good splits, and a forest draws its samples. So each difference stands beside the
one between two seeds of scikit-learn, and the mean error on unseen rows beside its spread over seeds.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn import ensemble, linear_model, metrics, svm, tree

PEERS = {
    "tree": tree.DecisionTreeRegressor,
    "forest": ensemble.RandomForestRegressor,
    "boosting": ensemble.GradientBoostingRegressor,
    "linear": linear_model.LinearRegression,
    "svr": svm.SVR,
}
METRICS = [metrics.mean_absolute_error, metrics.mean_squared_error, metrics.root_mean_squared_error, metrics.r2_score]
PROGRAM = Path(__file__).resolve().parent.parent / "build/bench/fit_regressor"
UNSEEN = 500
ROUNDING = 1e-9
SVR_TOLERANCE = 5e-3  # Both solvers stop within 1e-3 of the optimum's conditions.


@dataclass
class Fit:
    predictions: np.ndarray
    errors: list[float]
    seconds: float


def tables(rows: int) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """The features are exact in float32, which scikit-learn's trees round them to."""
    random = np.random.default_rng(0)
    distinct = np.stack([random.permutation(rows) for _ in range(20)], axis=1) / 2 ** rows.bit_length() * 2
    tied = random.integers(0, 5, (rows, 20)) / 4
    tied[:, 17], tied[:, 18], tied[:, 19] = tied[:, 0], tied[:, 1] + tied[:, 2], 0.5
    tied[1::10] = tied[::10][: len(tied[1::10])]

    def targets(x: np.ndarray) -> np.ndarray:
        return np.sin(4 * x[:, 0]) + x[:, 1] * x[:, 2] + 0.5 * x[:, 3] + random.normal(0, 0.1, rows)

    return {
        "distinct": (distinct, targets(distinct)),
        "tied, collinear": (tied, targets(tied)),
        "one feature": (distinct[:, :1], targets(distinct)),
    }


def scores(y: np.ndarray, predictions: np.ndarray) -> list[float]:
    return [metric(y[-UNSEEN:], predictions[-UNSEEN:]) for metric in METRICS]


def ours(kind: str, x: np.ndarray, y: np.ndarray, seed: int) -> Fit:
    job = {"kind": kind, "seed": seed, "features": x.tolist(), "targets": y.tolist(), "rows": len(y) - UNSEEN}
    result = json.loads(subprocess.check_output(PROGRAM, input=json.dumps(job), text=True))
    return Fit(np.array(result["predictions"]), result["errors"], result["seconds"])


def theirs(kind: str, x: np.ndarray, y: np.ndarray, seed: int) -> Fit:
    np.random.seed(seed)
    start = time.process_time()
    model = PEERS[kind]().fit(x[:-UNSEEN], y[:-UNSEEN])
    seconds = time.process_time() - start
    predictions = model.predict(x)
    return Fit(predictions, scores(y, predictions), seconds)


def gaps(a: Fit, b: Fit) -> tuple[float, float]:
    """The largest difference on the fitted rows, and on the unseen ones."""
    gap = np.abs(a.predictions - b.predictions)
    return gap[:-UNSEEN].max(), gap[-UNSEEN:].max()


def compare(kind: str, name: str, x: np.ndarray, y: np.ndarray, seeds: int) -> bool:
    us, them = ([run(kind, x, y, seed) for seed in range(seeds)] for run in (ours, theirs))
    between, within = gaps(us[0], them[0]), gaps(them[0], them[1])
    metric_gap = np.abs(np.subtract(us[0].errors, scores(y, us[0].predictions))).max()
    rmses = [[fit.errors[2] for fit in fits] for fits in (us, them)]
    means, spreads = np.mean(rmses, axis=1), np.std(rmses, axis=1, ddof=1)
    tolerance = SVR_TOLERANCE if kind == "svr" else ROUNDING
    agrees = bool(
        metric_gap < ROUNDING
        and all(gap <= tolerance + 3 * own for gap, own in zip(between, within, strict=True))
        and abs(means[0] - means[1]) <= tolerance + 3 * spreads.max()
    )
    cells = [name, kind, *(f"{gap:.1e} ({own:.1e})" for gap, own in zip(between, within, strict=True))]
    cells += [f"{metric_gap:.1e}", *(f"{mean:.4f} ± {spread:.4f}" for mean, spread in zip(means, spreads, strict=True))]
    cells += [" / ".join(f"{1e3 * statistics.median(fit.seconds for fit in fits):.1f}" for fits in (us, them))]
    print("|", " | ".join([*cells, "yes" if agrees else "NO"]), "|", flush=True)
    return agrees


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2000, help="to fit")
    parser.add_argument("--seeds", type=int, default=5, choices=range(2, 101), metavar="N")
    arguments = parser.parse_args()
    print("| Table | Kind | Fitted rows | Unseen rows | Metrics | Our RMSE | Theirs | CPU ms, ours / theirs | Agrees |")
    print("|---|---|--:|--:|--:|--:|--:|--:|---|")
    results = [
        compare(kind, name, x, y, arguments.seeds)
        for name, (x, y) in tables(arguments.rows + UNSEEN).items()
        for kind in PEERS
    ]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
