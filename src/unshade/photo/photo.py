"""A photo in memory, and its conversion from and to arrays and Pillow images."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image

from unshade.photo import colour, hdr, profiles
from unshade.photo.decoded import DecodedFile, pillow_pixels
from unshade.photo.exif import Exif
from unshade.photo.formats import Format, PhotoError, check_header
from unshade.photo.metadata import Metadata, from_info, plausible_dpi, to_info
from unshade.photo.pixels import flat, quantise, rescale, upright

_PILLOW_METADATA = ("icc_profile", "exif", "xmp", "XML:com.adobe.xmp", "photoshop", "transparency")


@dataclass(frozen=True)
class Source:
    """The file that a photo came from."""

    format: Format
    suffix: str  # from its name, which may not match the format
    data: bytes | None  # the whole file, while the photo is unchanged
    settings: dict[str, Any]  # for its codec's `encode`
    conversion_losses: tuple[str, ...] = ()  # what only its own format keeps


@dataclass(frozen=True, eq=False)
class Photo:
    """Upright pixels in their own colour space, with all that is needed to store them again."""

    pixels: np.ndarray  # HxWx3 (RGB) or HxWx1 (grey); uint8 or full-range uint16; C-contiguous
    alpha: np.ndarray | None = None  # HxWx1 of the same dtype, not premultiplied
    metadata: Metadata = field(default_factory=Metadata)
    bits: int = 8  # significant bits per channel
    losses: tuple[str, ...] = ()  # what the source held that a changed photo will not
    source: Source | None = field(default=None, repr=False)
    given: np.ndarray | Image.Image | None = field(default=None, repr=False)  # a caller's original
    path: Path | None = field(default=None, repr=False)  # of the file that it was read from
    peak: float = 1.0  # an HDR photo's highlights, in multiples of white

    def with_pixels(self, pixels: np.ndarray) -> Self:
        """This photo with other pixels of the same shape and dtype."""
        if (pixels.shape, pixels.dtype) != (self.pixels.shape, self.pixels.dtype):
            raise PhotoError("new pixels must have the shape and dtype of the old ones")
        source = self.source and replace(self.source, data=None)
        return replace(self, pixels=np.ascontiguousarray(pixels), source=source)

    @property
    def space(self) -> colour.Space:
        metadata = self.metadata
        return colour.space_of(metadata.icc, metadata.cicp, self.pixels.shape[2], self.peak)

    def to_srgb(self, values: np.ndarray) -> np.ndarray:
        """float32 hxwxC in 0..1, in the photo's own space, to hxwx3 sRGB clipped to 0..1."""
        return self.space.to_srgb(values)

    def from_srgb(self, values: np.ndarray) -> np.ndarray:
        """The inverse of `to_srgb`."""
        return self.space.from_srgb(values)

    def in_srgb(self) -> Self:
        """This photo as RGB in sRGB, at its own depth."""
        pixels = self.space.pixels_to_srgb(self.pixels)
        source = self.source and replace(self.source, data=None)
        metadata = profiles.as_srgb(self.metadata)
        return replace(self, pixels=pixels, metadata=metadata, source=source, peak=1.0)

    def to_rgb8(self) -> np.ndarray:
        """The whole picture as HxWx3 uint8 sRGB, without alpha."""
        pixels = self.space.pixels_to_srgb(self.pixels)
        return rescale(pixels, 8 * pixels.itemsize, 8)

    def channels(self) -> np.ndarray:
        """The pixels, with alpha as the last channel if there is any."""
        return self.pixels if self.alpha is None else np.dstack([self.pixels, self.alpha])

    @classmethod
    def from_decoded(cls, decoded: DecodedFile) -> Self:
        metadata, losses = decoded.metadata, decoded.losses
        channels = upright(np.atleast_3d(decoded.pixels), metadata.orientation)
        count = 4 if decoded.cmyk else 1 if channels.shape[2] < 3 else 3
        pixels = np.ascontiguousarray(channels[..., :count])
        alpha = channels[..., count:].copy() if channels.shape[2] > count else None
        if decoded.cmyk:
            pixels = colour.cmyk_to_srgb(pixels, metadata.icc)
            metadata, losses = profiles.as_srgb(metadata), (*losses, "CMYK was converted to sRGB")
        else:
            metadata = profiles.with_implied_colour(metadata, count)
        if b"GImage:Data" in metadata.xmp:
            losses = (*losses, "a copy of the unedited picture in the XMP data was left out")
        metadata = replace(metadata, dpi=plausible_dpi(metadata.dpi or Exif(metadata.exif).dpi))
        cicp = metadata.cicp
        peak = hdr.peak(pixels, cicp[1]) if cicp and hdr.is_hdr(cicp) else 1.0
        return cls(pixels, alpha, metadata, decoded.bits, losses, peak=peak)

    @classmethod
    def from_array(cls, array: np.ndarray) -> Self:
        """From sRGB as HxW or HxWxC (grey or RGB, then any alpha): uint8, uint16 or float 0..1."""
        if array.ndim not in (2, 3) or not 1 <= np.atleast_3d(array).shape[2] <= 4:
            raise PhotoError(f"a picture is HxW or HxWxC with 1 to 4 channels, not {array.shape}")
        check_header(array.shape[1], array.shape[0])
        if array.dtype.kind == "f":
            if not (array.min() >= -1e-3 and array.max() <= 1 + 1e-3):
                raise PhotoError("a picture of floats must lie in 0..1")
            pixels = quantise(array, np.uint16)
        elif array.dtype.kind == "u" and array.itemsize <= 2:
            pixels = array.astype(array.dtype.newbyteorder("="), copy=False)
        else:
            raise PhotoError(f"a picture is uint8, uint16 or float, not {array.dtype}")
        photo = cls.from_decoded(DecodedFile(pixels, Metadata(), 8 * pixels.itemsize))
        return replace(photo, given=array)

    def to_array(self) -> np.ndarray:
        """A new array; of the same shape and dtype, if the photo came from one."""
        if not isinstance(self.given, np.ndarray):
            return flat(self.channels()).copy()
        channels = self.channels().reshape(self.given.shape)
        if self.given.dtype.kind != "f":
            return channels.astype(self.given.dtype)
        # Floats are finer than 16 bits, so the untouched ones are handed back as they came.
        untouched = channels == quantise(self.given, np.uint16)
        return np.where(untouched, self.given, (channels / 65535).astype(self.given.dtype))

    @classmethod
    def from_pil(cls, image: Image.Image) -> Self:
        """From the image's current frame, turned upright by its EXIF."""
        check_header(*image.size)
        if image.mode in ("I", "F"):
            raise PhotoError(f"mode {image.mode} has no fixed range; pass an array in 0..1")
        try:
            pixels = pillow_pixels(image)
        except OSError as error:
            raise PhotoError(f"the image is cut short or damaged ({error})") from error
        decoded = DecodedFile(
            pixels, from_info(image.info), 8 * pixels.itemsize, image.mode == "CMYK"
        )
        return replace(cls.from_decoded(decoded), given=image)

    def to_pil(self) -> Image.Image:
        """An upright image with the photo's `info`. Pillow holds 16 bits for plain grey only."""
        if hdr.is_hdr(self.metadata.cicp) and not self.metadata.icc:  # Pillow has no HDR codes
            return self.in_srgb().to_pil()
        channels = self.channels()
        if channels.shape[2] > 1:
            channels = rescale(channels, 8 * channels.itemsize, 8)
        image = Image.fromarray(flat(channels))
        info = self.given.info if isinstance(self.given, Image.Image) else {}
        image.info = {key: value for key, value in info.items() if key not in _PILLOW_METADATA}
        image.info.update(to_info(self.metadata.upright(channels.shape).without_previews()))
        return image
