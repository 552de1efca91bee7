"""Replacement pixels, laid over the original at full size with the grain of their surroundings."""

import cv2
import numpy as np

from unshade.render.view import affine, bounds, chain, warp

_TILE = 96  # working pixels: a patch of skin with one kind of grain


def fill_in(
    pixels: np.ndarray,
    white: float,
    to_photo: np.ndarray,
    fill: np.ndarray,
    alpha: np.ndarray,
    opacity: float,
) -> None:
    """Lay `fill` (h x w x C in 0..1) over integer H x W x C pixels by `alpha`, in place.

    `white` is the pixels' value for white; HDR's go above it.
    """
    step = max(float(np.linalg.norm(to_photo[:, 0])), 1)
    left, top, right, bottom = bounds(to_photo, (alpha.shape[1], alpha.shape[0]), pixels.shape)
    part = pixels[top:bottom, left:right]
    if step > 1:  # enlarged, the working picture's own pixels would show
        fill = cv2.GaussianBlur(fill, (0, 0), 0.6).reshape(fill.shape)
    to_view = chain(cv2.invertAffineTransform(to_photo), affine(1, (left, top)))
    span, rim = round(_TILE * step), round(_TILE * step / 4)
    for row in range(0, part.shape[0], span):
        for column in range(0, part.shape[1], span):
            y, x = max(row - rim, 0), max(column - rim, 0)
            around = part[y : row + span + rim, x : column + span + rim]
            core = np.s_[row - y : row - y + span, column - x : column - x + span]
            to_tile, size = chain(to_view, affine(1, (x, y))), (around.shape[1], around.shape[0])
            cover = warp(alpha, to_tile, size)
            if not cover[core].any():
                continue
            original = around / np.float32(white)
            new = warp(fill, to_tile, size, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
            new = new.reshape(original.shape)
            new += _grain(original.mean(axis=2), new.mean(axis=2), cover > 0, step)[..., None]
            blended = original[core] + opacity * cover[core][..., None] * (new - original)[core]
            around[core] = np.rint(blended * white).clip(0, np.iinfo(pixels.dtype).max)


def _grain(photo: np.ndarray, fill: np.ndarray, marked: np.ndarray, step: float) -> np.ndarray:
    """The fine texture that the fill lacks, borrowed from unmarked pixels close by."""
    sigma = 0.7 if step == 1 else 1.5 * step
    free = cv2.dilate(marked.astype(np.uint8), np.ones((2 * round(1.5 * sigma) + 1,) * 2)) == 0
    if free.sum() < 64:
        return np.zeros_like(photo)
    detail = photo - cv2.GaussianBlur(photo, (0, 0), sigma)
    # Medians, and the clipping below, keep lashes and hair out of the skin's grain.
    wanted = np.median(np.abs(detail[free]))
    present = np.median(np.abs(fill - cv2.GaussianBlur(fill, (0, 0), sigma))[marked])
    if wanted <= present:
        return np.zeros_like(photo)
    free &= np.abs(detail) < 6 * wanted
    grain, missing = np.zeros_like(photo), marked.copy()
    for distance in (7, 13, 23, 37, 59):
        far = round(distance * step)
        for shift in ((far, 2), (-far, -2), (-2, far), (2, -far)):
            found = missing & np.roll(free, shift, (0, 1))
            grain[found] = np.roll(detail, shift, (0, 1))[found]
            missing &= ~found
        if missing.mean() < 1e-3:
            break
    return grain * np.sqrt(1 - (present / wanted) ** 2)
