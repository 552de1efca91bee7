"""Runs a trained network's file."""

from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from unshade.errors import ModelError, OptionError
from unshade.network_file import Card
from unshade.options import Task
from unshade.view import View


class Network:
    def __init__(self, path: Path, device: str) -> None:
        settings = onnxruntime.SessionOptions()
        # Spinning threads would take the cores from decoding and encoding.
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        providers = [_provider(device)]
        try:
            self.session = onnxruntime.InferenceSession(path.read_bytes(), settings, providers)
        except Exception as error:  # the runtime's errors share no narrower base
            raise ModelError(f"cannot load the model {path}: {error}") from error
        self.card = Card.parse(self.session.get_modelmeta().custom_metadata_map, path)
        self.takes_any_size = not isinstance(self.session.get_inputs()[0].shape[2], int)

    def __call__(self, seen: View, mask: np.ndarray | None, task: Task) -> dict[str, np.ndarray]:
        """Each output as h x w x C. The network is trained on black past the photo's frame."""
        hint = np.zeros((len(self.card.tasks), *seen.inside.shape), np.float32)
        hint[self.card.tasks.index(task)] = 1
        hint[0] = 0 if mask is None else seen.sample(mask)
        photo = seen.pixels.transpose(2, 0, 1) * seen.inside
        results = self.session.run(None, {"photo": photo[None], "hint": hint[None]})
        names = (output.name for output in self.session.get_outputs())
        return {name: cv2.merge(list(each[0])) for name, each in zip(names, results, strict=True)}


def _provider(device: str) -> tuple[str, dict[str, str]]:
    kind, _, index = device.partition(":")
    if kind == "cpu":
        return "CPUExecutionProvider", {}
    if kind != "cuda":
        raise OptionError(f"the fast method runs on 'cpu' or 'cuda', not on '{device}'")
    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        raise OptionError("the fast method needs onnxruntime-gpu, in onnxruntime's place, for CUDA")
    return "CUDAExecutionProvider", {"device_id": index or "0"}
