"""Runs a trained network's file."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from unshade.errors import ModelError, OptionError
from unshade.models.network_file import JUDGEMENTS, Card
from unshade.render.scores import plainness
from unshade.render.view import Size, View


@dataclass(frozen=True)
class Prediction:
    clean: np.ndarray  # h x w x 3
    score: float  # how much the picture needs the correction, 0..1
    mask: np.ndarray | None  # h x w: the chance that a pixel is spoiled
    skin: np.ndarray | None  # h x w: the chance that it is the subject's bare skin
    # Chances, each 0 from a network that has not learnt to judge it.
    sun: float  # that the light on the skin is hard
    hat: float  # that the subject wears a hat
    page: float  # that the picture is of a page


class Network:
    def __init__(self, path: Path, device: str) -> None:
        settings = onnxruntime.SessionOptions()
        # Spinning threads would take the cores from decoding and encoding.
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        providers = [_provider(device)]
        try:
            self.session = onnxruntime.InferenceSession(
                path.read_bytes(), settings, providers, enable_fallback=False
            )
        except Exception as error:  # the runtime's errors share no narrower base
            raise ModelError(f"cannot load the model {path}: {error}") from error
        # When CUDA's libraries are missing, the runtime only logs it and takes the CPU.
        if providers[0][0] not in self.session.get_providers():
            raise OptionError(f"cannot start '{device}'; check the driver, CUDA and cuDNN")
        self.card = Card.parse(self.session.get_modelmeta().custom_metadata_map, path)
        self.takes_any_size = not isinstance(self.session.get_inputs()[0].shape[2], int)
        self.has_score = any(output.name == "score" for output in self.session.get_outputs())

    def working_size(self, extent: np.ndarray, scale: float = 1) -> Size:
        """The size at which to show it a picture of this width and height.

        `scale` multiplies the size that it was trained at, unless it takes no other.
        """
        size = np.full(2, self.card.size)
        if self.takes_any_size:
            stretch = np.sqrt(np.clip(extent[0] / extent[1], 1 / 4, 4))
            size = 32 * np.ceil(scale * size * (stretch, 1 / stretch) / 32).astype(int)
        return int(size[0]), int(size[1])

    def __call__(self, seen: View, mask: np.ndarray | None, task: str) -> Prediction:
        """`mask` has the view's size, in 0..1. The network is trained on black past the frame."""
        hint = np.zeros((len(self.card.tasks), *seen.inside.shape), np.float32)
        hint[self.card.tasks.index(task)] = 1
        hint[0] = 0 if mask is None else mask
        photo = seen.pixels.transpose(2, 0, 1) * seen.inside
        results = self.session.run(None, {"photo": photo[None], "hint": hint[None]})
        names = (output.name for output in self.session.get_outputs())
        found = {name: each[0] for name, each in zip(names, results, strict=True)}
        score = found.pop("score", None)
        judged = {name: float(found.pop(name, 0)) for name in JUDGEMENTS}
        # Under a mask there is no doubt to judge, and some networks have learnt no score.
        if score is None or mask is not None:
            change = np.abs(found["clean"] - photo).max(axis=0)
            counted = seen.inside if mask is None else hint[0]
            score = plainness(np.sum(change**4 * counted) / (counted.sum() + 1e-6))
        planes = {name: cv2.merge(list(each)) for name, each in found.items()}
        return Prediction(
            planes["clean"], float(score), planes.get("mask"), planes.get("skin"), **judged
        )


def _provider(device: str) -> tuple[str, dict[str, str]]:
    kind, _, index = device.partition(":")
    if kind == "cpu":
        return "CPUExecutionProvider", {}
    if kind != "cuda":
        raise OptionError(f"the fast method runs on 'cpu' or 'cuda', not on '{device}'")
    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        raise OptionError("the fast method needs onnxruntime-gpu, in onnxruntime's place, for CUDA")
    return "CUDAExecutionProvider", {"device_id": index or "0"}
