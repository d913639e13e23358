from os import PathLike
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

__version__: str

class InputError(ValueError):
    """A wrong call or bad input. The message names the cause."""

class Model:
    """A trained model, ready to run. Threads may share it, and then take turns."""

    def __init__(self, path: str | PathLike[str], threads: int | None = None) -> None:
        """Opens a model file, a run folder or an ONNX file that Shohin exported. By default it uses every core."""

    @property
    def classes(self) -> dict[str, list[str]]:
        """The names of each task's classes, in the order in which a mask numbers them."""

    @overload
    def predict(self, image: NDArray[np.uint8], *, threshold: float = 0, bgr: bool = False) -> dict[str, Any]:
        """Gives each task's output, by name, for [height, width] or [height, width, 3 or 4] pixels.

        An output is a `Classification`, a `Value` or a list of `Box` from `shohin.results`, or else an array in the
        image's own pixels. A threshold of 0 is the one that training chose.
        """

    @overload
    def predict(self, image: str | PathLike[str], *, threshold: float = 0) -> dict[str, Any]: ...
