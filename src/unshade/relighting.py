"""A working picture's gain, applied to the original pixels at full size."""

import cv2
import numpy as np

from unshade.view import affine, bounds, chain, warp

# sRGB is (value + 0.055) ** 2.4 in linear light, so a gain on value + 0.055 is a change of light.
PEDESTAL = 0.055
_DETAIL = 2.5  # the gain is refined on a grid about this much finer than the working picture
_COARSEST = 4  # photo pixels to a cell of that grid; colour in a lifted area is this sharp
_TILE = 256  # photo pixels; small enough for the processor's cache


def light_up(pixels: np.ndarray, to_photo: np.ndarray, lift: np.ndarray, strength: float) -> None:
    """Apply a log gain (h x w x C, 0 for no change) to integer H x W x C pixels, in place."""
    x, y, width, height = cv2.boundingRect(np.asarray(lift.any(axis=2), np.uint8))
    if not width:
        return
    step = float(np.linalg.norm(to_photo[:, :2], axis=1).max())
    support = chain(to_photo, affine(1, (x, y)))
    left, top, right, bottom = bounds(support, (width, height), pixels.shape, margin=2 * step)
    part = pixels[top:bottom, left:right]
    cell = int(np.clip(round(step / _DETAIL), 1, min(_COARSEST, *part.shape[:2])))
    small = _shrink(part, cell)
    small += PEDESTAL
    to_view = chain(cv2.invertAffineTransform(to_photo), affine(cell, (left, top)))
    size = small.shape[1], small.shape[0]
    # Cubic undoes some of the blur of the two resamplings; past 2x it would only ring.
    smoothly = cv2.INTER_CUBIC if step < 2 else cv2.INTER_LINEAR
    # A repeated border keeps the gain whole out to the frame of a view that ends with the photo.
    rimmed = np.pad(lift, ((2, 2), (2, 2), (0, 0)), "edge")
    lift = warp(rimmed, chain(affine(1, (2, 2)), to_view), size, smoothly).reshape(small.shape)
    grey = _grey(small)
    if step / cell > 1.25:
        lift = _follow_edges(lift, grey, step / cell)
    # The added light takes its detail from the pixel's grey and its colour from the small grid,
    # so pores come back while colour noise is not amplified.
    added = cv2.exp(lift * strength).reshape(small.shape)
    added -= 1
    added *= small
    added /= grey[..., None]
    _add_light(part, added, cell)


def _shrink(part: np.ndarray, cell: int) -> np.ndarray:
    """The mean of each cell x cell block, as float32 in 0..1."""
    white, channels = np.iinfo(part.dtype).max, part.shape[2]
    if cell > 1:
        part = cv2.resize(part, None, fx=1 / cell, fy=1 / cell, interpolation=cv2.INTER_AREA)
    return part.reshape(*part.shape[:2], channels) * np.float32(1 / white)


def _grey(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.shape[2] == 3 else pixels[..., 0]


def _follow_edges(lift: np.ndarray, grey: np.ndarray, step: float) -> np.ndarray:
    """Sharpen the gain where the photo shows that the shadow's edge is sharper.

    Across such an edge the log gain is minus the log grey plus a constant. The slope of that
    line is fitted locally, as in a guided filter, and applied to the detail that the working
    picture could not hold. Where the gain is flat the slope is 0, and texture is left alone.
    """
    window = (2 * round(1.5 * step) + 1,) * 2
    guide = cv2.log(grey)
    soft = cv2.GaussianBlur(guide, (0, 0), 0.5 * np.sqrt(step**2 - 1))
    level = _grey(lift)
    soft_mean, level_mean = cv2.blur(soft, window), cv2.blur(level, window)
    covariance = cv2.blur(soft * level, window) - soft_mean * level_mean
    variance = cv2.blur(soft * soft, window) - soft_mean * soft_mean
    slope = (covariance / (variance + 2e-3)).clip(-1, 0)
    box = np.ones(window, np.uint8)
    sharp = (level + slope * (guide - soft)).clip(cv2.erode(level, box), cv2.dilate(level, box))
    return lift + ((sharp - level) * (level != 0))[..., None]


def _add_light(part: np.ndarray, added: np.ndarray, cell: int) -> None:
    """part += added * (grey + pedestal), tile by tile, where `added` has a pixel for each cell."""
    pedestal = PEDESTAL * np.iinfo(part.dtype).max
    depth = cv2.CV_8U if part.dtype == np.uint8 else cv2.CV_16U
    added = np.pad(added, ((1, 2), (1, 2), (0, 0)), "edge")
    span = _TILE // cell
    for row in range(0, -(-part.shape[0] // cell), span):
        for column in range(0, -(-part.shape[1] // cell), span):
            light = added[row : row + span + 2, column : column + span + 2]
            if not light.any():
                continue
            tile = part[row * cell : (row + span) * cell, column * cell : (column + span) * cell]
            light = cv2.resize(light, None, fx=cell, fy=cell)
            light = light[cell : cell + tile.shape[0], cell : cell + tile.shape[1]]
            original = tile.astype(np.float32)
            grey = cv2.merge([_grey(original) + pedestal] * tile.shape[2])
            lit = cv2.add(original, cv2.multiply(light, grey), dtype=depth)
            tile[:] = lit.reshape(tile.shape)
