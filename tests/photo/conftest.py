import io

import numpy as np
import pytest
from PIL import Image

from unshade.photo import encode, read


@pytest.fixture(scope="session")
def picture(samples):
    """A 96x64 RGB picture with no symmetry."""
    return np.asarray(Image.open(samples / "astronaut.jpg").resize((96, 64)))


@pytest.fixture(scope="session")
def saved():
    """Gives the bytes that Pillow saves an array or image as."""

    def save(picture, format, **options):
        image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
        image.save(file := io.BytesIO(), format, **options)
        return file.getvalue()

    return save


@pytest.fixture(scope="session")
def rewritten():
    """Reads a file and encodes it again, as if it had been edited."""

    def rewrite(source, format=None):
        photo = read(source)
        return encode(photo.with_pixels(photo.pixels.copy()), format)

    return rewrite
