"""A face as the generator frames it, with the regions and the first guess that the stages need."""

import cv2
import numpy as np
import torch
from torch import Tensor

from unshade.faces import Face, regions
from unshade.faces.face import LEFT_EYE, RIGHT_EYE
from unshade.inversion.decomposition import Layers, Problem, picture
from unshade.inversion.settings import InversionSettings
from unshade.photo import Photo
from unshade.render.correction import Correction, log_gain
from unshade.render.smoothing import median
from unshade.render.view import chain, cut, grid, view, warp

FEATURES = ("nose", "brows", "eyes", "mouth", "glasses")
_SURE = 0.01  # how near to 0 or 1 a first mask may be; any nearer and it could not move


class Crop:
    """`start` is the correction to improve on; its view is also where the result is drawn."""

    def __init__(
        self,
        photo: Photo,
        face: Face,
        start: Correction,
        mask: np.ndarray | None,
        settings: InversionSettings,
    ) -> None:
        self.settings, size = settings, settings.size
        self.start, self.view = start, view(photo, face.alignment(size), (size, size))
        self.parts = regions(face, self.view)
        self.landmarks = self.view.locate(face.landmarks[:, :2])
        self.hint = None if mask is None else start.view.sample(mask)
        self._to_start = chain(cv2.invertAffineTransform(start.view.to_photo), self.view.to_photo)
        self.side = size * np.linalg.norm(self._to_start[:, 0])  # in pixels of the start's view
        self.started = start.clean  # the start's view, once the start is applied
        if start.alpha is not None:
            pixels = start.view.pixels
            self.started = pixels + start.alpha[..., None] * (start.clean - pixels)
        # An ellipse keeps the head and neck, and leaves out the clothes that no prior could match.
        offset = self.view.locate(face.centre[None])[0] - grid(np.eye(2, 3), self.view.size)
        radii = np.array([1.25, 1.65]) * face.radius / self.view.step
        ellipse = ((1.15 - np.linalg.norm(offset / radii, axis=2)) / 0.3).clip(0, 1)
        self.head = np.maximum(self.parts["person"] * ellipse, self.parts["face"]).astype("f")

    @property
    def weights(self) -> np.ndarray:
        """S: how much each pixel counts."""
        return np.maximum(self.parts["face"], self.settings.surround * self.head)

    @property
    def plain(self) -> np.ndarray:
        """0 on the brows, eyes and mouth, and 1 elsewhere."""
        return 1 - np.maximum.reduce([self.parts[name] for name in ("brows", "eyes", "mouth")])

    @property
    def bare(self) -> np.ndarray:
        """The skin that is smooth on most faces: not the nose, or where glasses would sit."""
        return self.parts["skin"] > np.maximum(self.parts["nose"], self.parts["glasses"])

    def pull(self, picture: np.ndarray) -> np.ndarray:
        """A picture (0..1) of the start's view, in this crop."""
        return cut(np.rint(picture * 65535).astype(np.uint16), self._to_start, self.view.size)

    def push(self, picture: np.ndarray) -> np.ndarray:
        """A picture of this crop in the start's view, and 0 outside the crop."""
        pushed = warp(picture, cv2.invertAffineTransform(self._to_start), self.start.view.size)
        return pushed.reshape(*pushed.shape[:2], *picture.shape[2:])

    def problem(self, device: torch.device) -> Problem:
        def tensor(picture: np.ndarray) -> Tensor:
            return torch.tensor(np.atleast_3d(picture).transpose(2, 0, 1)[None]).float().to(device)

        start = self.start
        marked = start.alpha is not None
        photo, clean = self.pull(start.view.pixels), self.pull(self.started)
        region = self.weights
        if marked:
            shown = np.zeros(self.head.shape, bool)
            if self.hint is not None:
                shown = np.atleast_3d(self.pull(self.hint[..., None]))[..., 0] > 0.5
            if self.settings.posed:
                clean = self._without_strokes(photo, shown)
                # Or the generator would draw a dark bar as an open mouth.
                region = region * np.where(shown, 0.1, 1)
            elif start.is_empty and shown.any():
                clean = _painted_over(photo, shown)
            colour, lit = _first_mark(photo, clean, shown)
        else:
            colour, lit = _first_shadow(photo, clean, self.head)
        if self.settings.first_lit is not None:  # Algorithm 1, line 12
            colour, lit = np.full(3, 0.5), np.full_like(lit, self.settings.first_lit)
        lit = lit.clip(_SURE, 1 - _SURE)
        above_eyes = np.arange(len(photo))[:, None] < self.landmarks[LEFT_EYE + RIGHT_EYE, 1].mean()
        first = Layers(tensor(clean), tensor(colour[None, None]), tensor(lit), marked)
        return Problem(
            # For a shadow, the optimiser is given the first layers composed, and not the photo.
            # Detail that the layers cannot express is then no error for it to chase.
            photo=tensor(photo) if marked or start.is_empty else first.compose(),
            region=tensor(region),
            features=tuple(tensor(self.parts[name]) for name in FEATURES if self.parts[name].any()),
            skin=tensor(self.parts["skin"]),
            forehead=tensor(self.parts["skin"] * above_eyes),
            landmarks=torch.tensor(2 * self.landmarks / len(photo) - 1).float().to(device),
            start=first,
        )

    def shown(self, found: Layers) -> dict[str, np.ndarray]:
        """The paper's three layers, in the start's view. Our masks are white where to fix."""
        return {
            "clean": self.push(picture(found.clean).clip(0, 1)),
            "ink" if found.marked else "shadow": self.push(picture(found.spoiled).clip(0, 1)),
            "mask": self.push((1 - picture(found.lit)[..., 0]) * self.head),
        }

    def _without_strokes(self, photo: np.ndarray, shown: np.ndarray) -> np.ndarray:
        """A first clean face that needs no network: bare skin, less whatever is thin or masked."""
        searched = self.bare & shown if shown.any() else self.bare
        smooth = _painted_over(photo, shown) if shown.any() else median(photo, len(photo) / 16)
        return np.where((searched if searched.any() else shown)[..., None], smooth, photo)


def _first_shadow(
    photo: np.ndarray, clean: np.ndarray, head: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The colour and the mask that come nearest to turning `clean` into `photo`."""
    shade = np.exp(-log_gain(photo, clean))
    depth = (1 - shade.mean(axis=2)).clip(0)
    weight = (depth * head)[..., None] ** 2
    colour = ((shade * weight).sum((0, 1)) + 0.5) / (weight.sum() + 1)  # 0.5 with no evidence
    colour = 1 - (1 - colour) * max(1.15, 0.5 / (1 - colour.mean()))  # darker, so the mask can grow
    return colour.clip(0.05, 1), 1 - depth / (1 - colour.mean())


def _first_mark(
    photo: np.ndarray, clean: np.ndarray, shown: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The same for a pure colour. `shown` is where the user says that marks are."""
    change = np.linalg.norm(photo - clean, axis=2)
    weight = change[..., None] ** 4
    colour = ((photo * weight).sum((0, 1)) + 1e-6 * 0.5) / (weight.sum() + 1e-6)
    towards = colour - clean
    cover = ((photo - clean) * towards).sum(2) / ((towards**2).sum(2) + 1e-3)
    # The fast method may miss parts of an opaque mark. They have its colour and lie close to it.
    near = cv2.dilate((cover > 0.9).astype(np.uint8), np.ones((len(photo) // 12,) * 2)) | shown
    return colour, 1 - np.maximum(cover, is_solid(photo, colour, len(photo), near))


def is_solid(photo: np.ndarray, colour: np.ndarray, side: float, within: np.ndarray) -> np.ndarray:
    """Broad patches of one colour, in a picture where the face's crop is `side` pixels wide."""
    same = (within & (np.abs(photo - colour).max(axis=2) < 0.05)).astype(np.uint8)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(side / 100) * 2 + 1,) * 2)
    return cv2.morphologyEx(same, cv2.MORPH_OPEN, disc) > 0


def _painted_over(photo: np.ndarray, region: np.ndarray) -> np.ndarray:
    painted = cv2.inpaint(
        np.rint(photo * 255).astype("B"), region.astype("B"), 3, cv2.INPAINT_TELEA
    )
    return np.where(region[..., None], painted / np.float32(255), photo)
