"""Gives AutoKeras some processor time on the split of a run on UTKFace, with one thread, and scores it on test."""

import argparse
import csv
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

CLASSES = ["gender", "race"]


def read_split(run: Path, split: str) -> tuple[np.ndarray, list[np.ndarray]]:
    with (run / "splits.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if row["split"] == split and all(row.values())]
    rows = [rows[i] for i in np.random.default_rng(0).permutation(len(rows))]
    images = np.stack([np.asarray(Image.open(row["image"]).convert("RGB")) for row in rows])
    labels = [np.array([row[task] for row in rows]) for task in CLASSES]
    return images, [*labels, np.array([float(row["age"]) for row in rows])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--seconds", type=float, default=80)
    args = parser.parse_args()
    os.environ.update(KERAS_BACKEND="torch", OMP_NUM_THREADS="1")
    import autokeras
    import keras

    train, val, test = (read_split(args.run, split) for split in ["train", "val", "test"])
    deadline: list[float] = []

    class Stopper(keras.callbacks.Callback):
        def on_train_batch_end(self, _batch: int, logs: object = None) -> None:
            deadline[:] = deadline or [time.process_time() + args.seconds]  # From its first step on.
            self.model.stop_training = time.process_time() > deadline[0]

    heads = [autokeras.ClassificationHead(), autokeras.ClassificationHead(), autokeras.RegressionHead(loss="mae")]
    with tempfile.TemporaryDirectory() as folder:
        # The time ends within its first trial.
        model = autokeras.AutoModel(autokeras.ImageInput(), heads, max_trials=1, directory=folder, seed=0)
        model.fit(*train, validation_data=val, callbacks=[Stopper()], verbose=0)
        answers = [answer.ravel() for answer in model.predict(test[0], verbose=0)]
        print("parameters", model.export_model().count_params())
    for task, answer, labels in zip(CLASSES, answers, test[1], strict=False):
        print(task, f"{np.mean(answer == labels):.1%}")
    print("age error", f"{np.mean(np.abs(answers[-1] - test[1][-1])):.2f}")


if __name__ == "__main__":
    main()
