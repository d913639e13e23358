import json
import multiprocessing
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import shohin

SEVEN = Path(__file__).parents[2] / "examples/digits/seven.png"
BRIEFLY = {"epochs": 1, "limit": 128}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    return shohin.train("builtin:digits", model="resnet9:0.25", epochs=8, out=tmp_path_factory.mktemp("a run"))


def command(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "shohin", *map(str, arguments)], capture_output=True, check=True
    ).stdout


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def test_a_file_gets_the_command_lines_answer(digits):
    score = json.loads(command("predict", digits["model"], SEVEN, "--json"))["results"][0]["outputs"]["class"]["score"]
    command("export", digits["model"], "--out", "net.onnx")
    for path in (digits["model"], Path(digits["model"]).parent, "net.onnx"):
        assert shohin.Model(path).predict(SEVEN) == {"class": {"label": "7", "score": pytest.approx(score, rel=1e-4)}}
    assert shohin.evaluate(digits["model"], "builtin:digits")["metrics"] == digits["metrics"]


def test_every_view_of_the_same_pixels_gets_their_files_answer(digits):
    model, pixels = shohin.Model(digits["model"], threads=1), noise(20, 30, 3)
    Path("noise.ppm").write_bytes(b"P6 30 20 255\n" + pixels.tobytes())
    expected = model.predict("noise.ppm")
    framed = np.pad(pixels, ((2, 2), (3, 3), (0, 0)))
    framed.flags.writeable = False
    for view in (pixels, framed[2:-2, 3:-3], np.asfortranarray(pixels), pixels[::-1].copy()[::-1]):
        assert model.predict(view) == expected
    assert model.predict(pixels[..., ::-1].copy(), bgr=True) == expected
    assert model.predict(np.dstack([pixels, pixels[..., 0]])) == expected
    assert model.predict(pixels[..., 0]) == model.predict(pixels[..., :1].repeat(3, 2))


def test_masks_maps_values_and_boxes_come_in_the_images_pixels():
    for folder in ("images", "masks", "depth"):
        Path("scenes", folder).mkdir(parents=True)
        for i, plane in enumerate(noise(20, 16, 16)):
            Path(f"scenes/{folder}/{i}.pgm").write_bytes(
                b"P5 16 16 255\n" + (plane // (128 if folder == "masks" else 1)).tobytes()
            )
    maps = shohin.Model(shohin.train("scenes", model="resnet9:0.1", epochs=1)["model"]).predict(noise(21, 34, 3))
    assert (maps["mask"].dtype, maps["mask"].shape) == (np.uint16, (21, 34))
    assert (maps["depth"].dtype, maps["depth"].shape) == (np.float32, (1, 21, 34))
    detector = shohin.Model(shohin.train("builtin:digit-scenes", model="yolo-nas-n:0.25", **BRIEFLY)["model"])
    boxes = detector.predict(noise(50, 90, 3), threshold=1e-4)["boxes"]
    assert boxes
    assert all(0 <= box["x1"] <= box["x2"] <= 90 and box["label"] in detector.classes["boxes"] for box in boxes)


def test_searches_pruning_and_quantising_take_the_command_lines_options(digits):
    tree = shohin.search_branches("builtin:digit-tasks", model="resnet9:0.1", method="shared", **BRIEFLY)
    assert any("value" in output for output in shohin.Model(tree["model"]).predict(SEVEN).values())
    assert shohin.search_cells("builtin:digits", channels=[4, 8], briefs=2, finalists=1, **BRIEFLY)["front"]
    pruned = shohin.prune(digits["model"], "builtin:digits", params=3, method="erk", seed=None, **BRIEFLY)
    assert pruned["params_ratio"] >= 3
    assert shohin.quantize(pruned["model"], "builtin:digits", all_layers=True, max_drop=5)["layers"]


def test_errors_are_exceptions_that_name_the_cause(digits):
    with pytest.raises(shohin.InputError, match="--nowhere"):
        shohin.train("--nowhere")
    with pytest.raises(shohin.InputError, match="--epochs"):
        shohin.train("builtin:digits", epochs=-1)
    with pytest.raises(shohin.BudgetError, match="cannot be met"):
        shohin.prune(digits["model"], "builtin:digits", params=5000)
    with pytest.raises(shohin.InputError, match="nowhere"):
        shohin.Model("nowhere")
    model = shohin.Model(digits["model"])
    with pytest.raises(shohin.InputError, match="nowhere"):
        model.predict("nowhere.png")
    with pytest.raises(shohin.InputError, match="channels"):
        model.predict(noise(3, 8, 8))
    with pytest.raises(TypeError, match="uint8"):
        model.predict(np.zeros((8, 8)))


def test_other_threads_run_during_a_prediction_and_may_share_the_model(digits):
    model, large = shohin.Model(digits["model"], threads=1), noise(2000, 2000, 3)
    expected = model.predict(large)
    has_run, may_run = threading.Event(), threading.Event()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now this thread gives way only where it lets go of the interpreter itself.
    try:
        threading.Thread(target=lambda: may_run.wait() and has_run.set()).start()
        may_run.set()
        assert any(model.predict(large) and has_run.is_set() for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.predict, [large, SEVEN] * 8))[::2] == [expected] * 8


def test_ctrl_c_saves_a_run_that_resumes():
    script = "import shohin; shohin.train('builtin:digits', model='resnet9:0.25', epochs=30, out='run')"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as process:
        while not Path("run/checkpoint.safetensors").exists() and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(signal.SIGINT)
        said = process.stderr.read()
    assert "--resume" in said
    assert said.rstrip().endswith("KeyboardInterrupt")
    assert shohin.train(resume="run")["metrics"]["class"]["accuracy"] > 0.95


def test_a_forked_child_can_predict(digits):
    model = shohin.Model(digits["model"], threads=2)
    image = noise(480, 640, 3)
    expected = model.predict(image)
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(model.predict(image) != expected))
    child.start()
    child.join(30)
    child.kill()
    assert child.exitcode == 0
    assert model.predict(image) == expected


def test_augmentation_can_be_turned_off():
    shohin.train("builtin:digits", model="resnet9:0.05", augment=False, out="plain", **BRIEFLY)
    assert 'augment = "none"' in Path("plain/settings.toml").read_text()
