"""A working picture's gain, applied to the original pixels at full size."""

import cv2
import numpy as np

from unshade.photo.pixels import bands, luma
from unshade.render.view import affine, bounds, chain, warp

# sRGB is (value + 0.055) ** 2.4 in linear light, so a gain on value + 0.055 is a change of light.
PEDESTAL = 0.055
_DETAIL = 2.5  # the gain is refined on a grid about this much finer than the working picture
_COARSEST = 4  # photo pixels to a cell of that grid; colour in a relit area is this sharp
_FINER = 1.5  # photo pixels to a working pixel, above which the photo shows more of an edge
_TILE = 256  # photo pixels; small enough for the processor's cache


def light_up(
    pixels: np.ndarray,
    white: float,
    to_photo: np.ndarray,
    working: np.ndarray,
    gain: np.ndarray,
    strength: float,
) -> None:
    """Apply a log gain to integer H x W x C pixels, in place.

    The pixels are on sRGB's curve. `white` is their value for white; HDR's go above it.
    `gain` is h x w x C, 0 for no change, and was found on `working`, which is h x w x C in 0..1.
    """
    x, y, width, height = cv2.boundingRect(np.asarray(gain.any(axis=2), np.uint8))
    if not width:
        return
    step = float(np.linalg.norm(to_photo[:, :2], axis=1).max())
    support = chain(to_photo, affine(1, (x, y)))
    left, top, right, bottom = bounds(support, (width, height), pixels.shape, margin=2 * step)
    part = pixels[top:bottom, left:right]
    cell = int(np.clip(round(step / _DETAIL), 1, min(_COARSEST, *part.shape[:2])))
    small = _shrink(part, cell) * np.float32(1 / white)
    small += PEDESTAL
    to_view = chain(cv2.invertAffineTransform(to_photo), affine(cell, (left, top)))

    def enlarged(plane: np.ndarray) -> np.ndarray:
        size = small.shape[1], small.shape[0]
        how = cv2.INTER_LINEAR if step > _FINER else cv2.INTER_CUBIC
        return warp(plane, to_view, size, how, cv2.BORDER_REPLICATE).reshape(*size[::-1], -1)

    if step > _FINER:
        # On a sharp edge the gain is the clean picture over the finer grid's own pixels, which
        # cancels the part of the edge that the working picture could not hold. Elsewhere it is
        # smoothed, so that the working picture's pixels leave no pattern.
        level = np.log(working + PEDESTAL)
        edges = _sharp_edges(luma(level), luma(gain))[..., None]
        ceiling = _ceiling(level, gain)
        gain = edges * (gain + level) + (1 - edges) * _smooth(gain)
        fine = np.log(small)
        room = np.maximum(enlarged(ceiling) - fine, 0)
        gain = np.minimum(enlarged(gain) - enlarged(edges) * fine, room)
    else:
        gain = enlarged(gain)
    # The added light takes its detail from the pixel's grey and its colour from the small grid,
    # so pores come back while colour noise is not amplified.
    added = cv2.exp(gain * strength).reshape(small.shape)
    added -= 1
    added *= small
    added /= luma(small)[..., None]
    _add_light(part, white, added, cell)


def multiply(pixels: np.ndarray, white: float, to_photo: np.ndarray, gain: np.ndarray) -> None:
    """Apply an h x w x C log gain as it is to each channel, in place. See `light_up` for the rest.

    `light_up` sharpens the gain on the photo's edges and smooths colour, which suits skin. On a
    page it would soften the letters that cross a shadow's edge, and blur thin coloured ink.
    """
    factor, pedestal = np.exp(gain), PEDESTAL * white
    to_view = cv2.invertAffineTransform(to_photo)
    to_band = to_view.copy()
    depth = cv2.CV_8U if pixels.dtype == np.uint8 else cv2.CV_16U
    for rows in bands(pixels, 16):  # few enough to stay in the processor's cache
        band = pixels[rows]
        to_band[:, 2] = to_view[:, 2] + rows.start * to_view[:, 1]
        scale = warp(factor, to_band, (band.shape[1], len(band)), border=cv2.BORDER_REPLICATE)
        # OpenCV subtracts a number from one channel several times faster than from three.
        lit = band.reshape(len(band), -1) + np.float32(pedestal)
        lit *= scale.reshape(lit.shape)
        band[:] = cv2.subtract(lit, np.array([pedestal]), dtype=depth).reshape(band.shape)


def _shrink(part: np.ndarray, cell: int) -> np.ndarray:
    """The mean of each cell x cell block."""
    if cell > 1:
        part = cv2.resize(part, None, fx=1 / cell, fy=1 / cell, interpolation=cv2.INTER_AREA)
    return np.atleast_3d(part)


def _sharp_edges(level: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """1 where the gain bends sharply to undo a change of the picture, else 0: h x w.

    `slope` is a guided filter's local fit. Texture in even shade or a wide penumbra scores 0.
    """
    level_mean, gain_mean, product, square = (
        cv2.blur(plane, (3, 3)) for plane in (level, gain, level * gain, level * level)
    )
    slope = (level_mean * gain_mean - product) / (square - level_mean**2 + 2e-3)
    bend = np.abs(gain_mean - cv2.blur(gain_mean, (3, 3)))
    bend = cv2.blur(cv2.dilate(bend, np.ones((3, 3))), (3, 3))
    edges = (1.3 * slope).clip(0, 1) * (bend / 0.012 - 0.8).clip(0, 1)
    return cv2.GaussianBlur(edges, (0, 0), 0.7) * (gain != 0)


def _ceiling(level: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """The log level that no pixel is brightened past: against a halo on a bright background.

    Where the gain steps, that is the clean picture's brightest nearby. Where it is even there
    is no limit, so highlights finer than the working picture come back.
    """
    steps = cv2.morphologyEx(luma(gain), cv2.MORPH_GRADIENT, np.ones((5, 5)))
    brightest = cv2.dilate(level + gain, np.ones((3, 3))).reshape(gain.shape)
    return brightest + 4 * (0.25 - steps[..., None]).clip(0)


def _smooth(gain: np.ndarray) -> np.ndarray:
    """A blur that does not widen a penumbra, nor reach pixels that were to stay."""
    once = cv2.GaussianBlur(gain, (0, 0), 0.9)
    return (2 * once - cv2.GaussianBlur(once, (0, 0), 0.9)).reshape(gain.shape) * (gain != 0)


def _add_light(part: np.ndarray, white: float, added: np.ndarray, cell: int) -> None:
    """part += added * (grey + pedestal), tile by tile, where `added` has a pixel for each cell."""
    pedestal = PEDESTAL * white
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
            grey = cv2.merge([luma(original) + pedestal] * tile.shape[2])
            lit = cv2.add(original, cv2.multiply(light, grey), dtype=depth)
            tile[:] = lit.reshape(tile.shape)
