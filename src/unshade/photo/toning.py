"""Photos in one tone: black and white stored as colour, sepia, cyanotype, split toning.

In such a photo a pixel's brightness fixes its colour. The networks know only colour photos and
would tint what they correct, so only their change of brightness is used.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from unshade.photo.pixels import bands, brightest, luma

# How far, of white, colour may stray from the tone in the worst thousandth of the picture. JPEG's
# chroma errors grow with the tint and stay below this; the lips and eyes of a pale photo do not.
_ERROR, _ERROR_BY_TINT = 1.5 / 255, 0.08
_LEAST_RANGE = 0.2  # of brightness; a flat surface shows no curve, whatever the photo is
_BINS = 256  # from black to white


@dataclass(frozen=True)
class Tone:
    curve: np.ndarray  # N x 4 with white at 1: a rising brightness, and its RGB
    white: float  # in the photo's pixels

    def colours(self, brightness: np.ndarray) -> np.ndarray:
        """The tone's RGB for each brightness, as float32."""
        known, *channels = self.curve.T
        rgb = [np.interp(brightness, known, channel) for channel in channels]
        return np.stack(rgb, axis=-1).astype(np.float32)

    def project(self, picture: np.ndarray) -> np.ndarray:
        """An h x w x 3 float picture in this tone."""
        return self.colours(luma(picture))

    def restore(self, before: np.ndarray, after: np.ndarray) -> None:
        """Make the integer pixels `after` differ from `before` only along the tone, in place."""
        top = np.iinfo(before.dtype).max
        table = np.rint(self.colours(np.arange(top + 1) / self.white) * self.white).astype(np.int32)
        for rows in bands(before):
            if not np.array_equal(before[rows], after[rows]):
                new, old = (table.take(luma(p[rows]), axis=0) for p in (after, before))
                after[rows] = (before[rows] + new - old).clip(0, top)


def find_tone(samples: np.ndarray, white: float, counted: np.ndarray) -> Tone | None:
    """The one tone of the `counted` pixels of an h x w x 3 integer picture, if they have one."""
    if not counted.any():
        return None
    picture, top = samples * np.float32(1 / white), np.iinfo(samples.dtype).max / white
    brightness, neutral = luma(picture), brightest(samples) == ~brightest(~samples)
    # Black and white may carry a stamp in colour. Clipped pixels are neutral in any photo.
    unclipped = counted & (brightness > 0.03) & (brightness < 0.97)
    if neutral[unclipped if unclipped.any() else counted].mean() > 0.98:
        return Tone(np.array([[0.0] * 4, [top] * 4]), white)
    levels = brightness[counted]
    if _quantile(levels, 0.99) - _quantile(levels, 0.01) < _LEAST_RANGE:
        return None
    colours = [channel[counted] for channel in cv2.split(picture)]
    tone = Tone(_continued(_mean_curve(levels, colours), top), white)
    # Compression errs both ways between neighbours, and so blurs away. Real colour does not.
    error = cv2.GaussianBlur((picture - tone.colours(brightness)) * counted[..., None], (0, 0), 3)
    worst = _quantile(brightest(np.abs(error))[counted], 0.999)
    tint = brightest(np.abs(picture - brightness[..., None]))[counted].mean()
    return tone if worst < _ERROR + _ERROR_BY_TINT * tint else None


def _quantile(values: np.ndarray, share: float) -> float:
    """Several times as fast as NumPy's own, which matters in a crowd."""
    rank = int(share * len(values))
    return float(np.partition(values, rank)[rank])


def _mean_curve(brightness: np.ndarray, colours: list[np.ndarray]) -> np.ndarray:
    """The mean brightness and colour of each run of like brightness: N x 4."""
    bins = (brightness * _BINS).astype(int)
    columns = (np.ones(len(bins)), brightness, *colours)
    binned = np.stack([np.bincount(bins, column) for column in columns], axis=1)
    sums = cv2.GaussianBlur(binned, (1, 7), 1.2)[binned[:, 0] > 0]
    return sums[:, 1:] / sums[:, :1]


def _continued(curve: np.ndarray, top: float) -> np.ndarray:
    """The curve from black, and straight on past its brightest until a channel reaches `top`.

    A correction may make a pixel brighter than any that the photo had.
    """
    last = curve[-1]
    earlier = curve[max(int(np.searchsorted(curve[:, 0], last[0] - _LEAST_RANGE / 2)) - 1, 0)]
    reach = ((top - last) / (last - earlier).clip(1e-6)).min()
    return np.vstack([np.zeros(4), curve, last + reach * (last - earlier)]).clip(0, top)
