"""Opens a network in each inference runtime, through the interface with the least overhead that Python can call.

Each imports its library itself, so that a process holds only the one that it measures.
"""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from workloads import BUILD


@dataclass(frozen=True)
class Runner:
    version: str
    run: Callable[[], object]
    first_output: Callable[[], np.ndarray]  # Of the last run, channels first.


def shohin(folder: Path, image: np.ndarray, threads: int) -> Runner:
    class Tensor(ctypes.Structure):
        _fields_ = (
            ("values", ctypes.POINTER(ctypes.c_float)),
            ("count", ctypes.c_size_t),
            ("rest", ctypes.c_size_t * 2),
        )

    library = ctypes.CDLL(str(BUILD / "libshohin_rt.so"))
    library.shohin_last_error.restype = library.shohin_version.restype = ctypes.c_char_p
    model, context, output = ctypes.c_void_p(), ctypes.c_void_p(), Tensor()
    options = (ctypes.c_int64 * 8)(threads)
    values, count, result = image.ctypes.data_as(ctypes.c_void_p), ctypes.c_size_t(image.size), ctypes.byref(output)

    def check(status: int) -> None:
        if status:
            raise RuntimeError(library.shohin_last_error().decode())

    check(library.shohin_model_open(bytes(folder / "net.safetensors"), None, ctypes.byref(model)))
    check(library.shohin_context_create(model, options, ctypes.byref(context)))
    return Runner(
        library.shohin_version().decode(),
        lambda: check(
            library.shohin_run_tensor(context, values, count) or library.shohin_get_tensor(context, None, result)
        ),
        lambda: np.ctypeslib.as_array(output.values, (output.count,)),
    )


def onnx_runtime(folder: Path, image: np.ndarray, threads: int) -> Runner:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    network = onnxruntime.InferenceSession(folder / "net.onnx", options)
    binding = network.io_binding()
    binding.bind_cpu_input(network.get_inputs()[0].name, image)
    for output in network.get_outputs():
        binding.bind_output(output.name)
    return Runner(
        onnxruntime.__version__, lambda: network.run_with_iobinding(binding), lambda: binding.copy_outputs_to_cpu()[0]
    )


def openvino(folder: Path, image: np.ndarray, threads: int) -> Runner:
    import openvino

    options = {"INFERENCE_NUM_THREADS": threads, "PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32"}
    path = folder / "net.xml" if (folder / "net.xml").exists() else folder / "net.onnx"
    request = openvino.Core().compile_model(path, "CPU", options).create_infer_request()
    request.set_input_tensor(openvino.Tensor(image))
    # The wrapper's own `infer` spends tens of microseconds on its arguments.
    infer = super(openvino.InferRequest, request).infer
    return Runner(
        openvino.__version__.split("-")[0], lambda: infer({}, True, False), lambda: request.get_output_tensor(0).data
    )


def ncnn(folder: Path, image: np.ndarray, threads: int) -> Runner:
    import ncnn

    network = ncnn.Net()
    network.opt.num_threads = threads
    network.opt.use_fp16_packed = network.opt.use_fp16_storage = network.opt.use_fp16_arithmetic = False
    network.opt.use_bf16_storage = False
    network.load_param(str(folder / "net.ncnn.param"))
    network.load_model(str(folder / "net.ncnn.bin"))
    pixels, names = ncnn.Mat(image[0]).clone(), sorted(network.output_names())

    def run() -> list[object]:
        with network.create_extractor() as extractor:
            extractor.input("in0", pixels)
            return [extractor.extract(name)[1] for name in names]

    return Runner(ncnn.__version__, run, lambda: np.array(run()[0]))


def litert(folder: Path, image: np.ndarray, threads: int) -> Runner:
    import ai_edge_litert
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(folder / "net.tflite"), num_threads=threads)
    interpreter.allocate_tensors()
    signature = interpreter.get_signature_runner()
    (source,) = signature.get_input_details().values()
    output = signature.get_output_details()["output_0"]["index"]
    del signature
    interpreter.set_tensor(source["index"], np.moveaxis(image, 1, -1).astype(source["dtype"]))
    return Runner(
        ai_edge_litert.__version__, interpreter.invoke, lambda: np.moveaxis(interpreter.get_tensor(output), -1, 1)
    )


RUNTIMES = {"Shohin": shohin, "ONNX Runtime": onnx_runtime, "OpenVINO": openvino, "ncnn": ncnn, "LiteRT": litert}
