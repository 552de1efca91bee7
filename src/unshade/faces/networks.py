"""Runs MediaPipe's face networks."""

import functools
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np

from unshade.models import downloads

Network = Literal[
    "face_detection_full_range_sparse",
    "face_detection_short_range",
    "face_landmark",
    "selfie_segmentation",
]
_lock = threading.Lock()  # an interpreter holds its tensors, so it serves one caller at a time


def load() -> None:
    """Fetch the networks and start their runtime."""
    with _lock:
        _interpreter("face_landmark")


def run(name: Network, picture: np.ndarray) -> list[np.ndarray]:
    """The network's outputs for one h x w x 3 float32 picture of the size it takes."""
    with _lock:
        interpreter, inputs, outputs = _interpreter(name)
        interpreter.set_tensor(inputs[0]["index"], picture[None])
        interpreter.invoke()
        return [interpreter.get_tensor(output["index"])[0] for output in outputs]


@functools.cache
def _interpreter(name: Network) -> Any:
    from ai_edge_litert.interpreter import Interpreter

    content = (downloads.fetch("faces") / f"{name}.tflite").read_bytes()
    interpreter = Interpreter(model_content=content, num_threads=1)
    with _hushed(not _interpreter.cache_info().currsize):
        interpreter.allocate_tensors()
    return interpreter, interpreter.get_input_details(), interpreter.get_output_details()


@contextmanager
def _hushed(first: bool) -> Iterator[None]:
    """LiteRT greets on standard error with its first network, and has no setting against it."""
    if not first:
        yield
        return
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
