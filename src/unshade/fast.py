"""The fast method: one pass of a small network, without torch."""

import functools
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from unshade.correction import Correction, gained, log_gain, relight, replace
from unshade.errors import ModelError, OptionError
from unshade.faces import Face
from unshade.faces.face import HEAD
from unshade.network_file import Card, shipped
from unshade.options import Task
from unshade.photo import Photo
from unshade.view import View, affine, square, view

_SHADOW = 0.1  # the log gain that a patch must reach somewhere to count as a shadow
_NOTHING = 0.012  # a log gain that nobody could see


class Network:
    """A trained network's file, loaded."""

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


class FastMethod:
    def __init__(self, task: Task, model: Path | None = None, device: str = "cpu") -> None:
        self.task = task
        path = Path(model) if model else shipped(task)
        self.network = Network(path, device)
        if task not in self.network.card.tasks:
            raise ModelError(
                f"{path} is a model for {' and '.join(self.network.card.tasks)}, not {task}"
            )

    def correct(
        self,
        photo: Photo,
        face: Face | None,
        *,
        mask: np.ndarray | None = None,
        soften: float = 0.0,
        progress: Callable[[str, float], None] | None = None,
    ) -> Correction:
        if self.task in ("tattoo", "watermark"):
            return self._unmark(self._mark_view(photo, face, mask), mask)
        size = self.network.card.size
        seen = view(photo, face.alignment(size, HEAD), (size, size)) if face else self._frame(photo)
        found = self.network(seen, mask, self.task)
        lift = log_gain(seen.pixels, found["clean"].clip(0, 1))
        lift = _only_shadows(_inside_only(lift, seen))
        if soften:
            lift += soften * _inside_only(found["soften"].clip(0), seen)
        if face:
            lift *= _fade(size)
        return relight(seen, gained(seen.pixels, np.exp(lift)))

    def _frame(self, photo: Photo) -> View:
        """The whole photo, at about the network's working area."""
        extent, side = np.array(photo.pixels.shape[1::-1]), self.network.card.size
        size = np.array([side, side])
        if self.network.takes_any_size:
            stretch = np.sqrt(np.clip(extent[0] / extent[1], 1 / 4, 4))
            size = 32 * np.ceil(size * (stretch, 1 / stretch) / 32).astype(int)
        return view(photo, affine(extent / size), (int(size[0]), int(size[1])))

    def _mark_view(self, photo: Photo, face: Face | None, mask: np.ndarray | None) -> View:
        """A crop along the photo's own rows, pixel for pixel if that suits the network's scale."""
        size = self.network.card.size
        if face:
            centre, side, angle = face.frame(HEAD)
            step, side = side / size, 1.15 * side
        else:
            assert mask is not None
            x, y, width, height = cv2.boundingRect(mask)
            centre, angle = np.array([x + width / 2, y + height / 2]), 0.0
            side = 1.2 * max(width, height) + size / 4
            step = max(1, side / (2 * size))
        step = 1 if 0.5 < step < 1.4 else step
        size = 32 * int(np.ceil(side / step / 32))
        quarter = np.round(angle / (np.pi / 2)) * np.pi / 2
        return view(photo, square(np.round(centre) + 0.5, size * step, quarter, size), (size, size))

    def _unmark(self, seen: View, mask: np.ndarray | None) -> Correction:
        found = self.network(seen, mask, self.task)
        chance = found["mask"] * seen.inside
        change = np.abs(found["clean"] - seen.pixels).max(axis=2)
        marked = _patches(chance > 0.2, change * (chance > 0.9), least=0.6)
        return replace(seen, found["clean"], marked)


def _only_shadows(lift: np.ndarray) -> np.ndarray:
    """Zero the gain outside patches that hold a real shadow, so lit pixels keep their bits."""
    level = cv2.GaussianBlur(np.abs(lift).mean(axis=2), (0, 0), 1.5)
    kept = _patches(level > _NOTHING, level > _SHADOW, least=level.size / 2000)
    return lift * (kept * (level / _NOTHING - 1).clip(0, 1))[..., None]


def _patches(region: np.ndarray, evidence: np.ndarray, least: float) -> np.ndarray:
    """The connected parts of a region whose evidence adds up to enough."""
    labels = cv2.connectedComponents(region.astype(np.uint8))[1].astype(np.intp)
    enough = np.bincount(labels.ravel(), evidence.ravel()) >= least
    return enough[labels] & region


def _inside_only(lift: np.ndarray, seen: View) -> np.ndarray:
    """Continue a gain a little past the photo's frame, so that it is whole at the last pixel."""
    if seen.inside.all():
        return lift
    inside = seen.inside[..., None]
    nearby = cv2.blur(lift * inside, (5, 5)) / (cv2.blur(seen.inside, (5, 5))[..., None] + 1e-6)
    return np.where(inside > 0, lift, nearby)


@functools.cache
def _fade(size: int) -> np.ndarray:
    """Takes a gain smoothly to nothing at the border of a face's crop."""
    ramp = (np.minimum(np.arange(size), np.arange(size)[::-1]) / (0.08 * size)).clip(0, 1)
    ramp = (ramp * ramp * (3 - 2 * ramp)).astype(np.float32)
    return np.outer(ramp, ramp)[..., None]


def _provider(device: str) -> tuple[str, dict[str, str]]:
    kind, _, index = device.partition(":")
    if kind == "cpu":
        return "CPUExecutionProvider", {}
    if kind != "cuda":
        raise OptionError(f"the fast method runs on 'cpu' or 'cuda', not on '{device}'")
    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        raise OptionError("the fast method needs onnxruntime-gpu, in onnxruntime's place, for CUDA")
    return "CUDAExecutionProvider", {"device_id": index or "0"}
