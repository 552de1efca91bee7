import io

import numpy as np
import pytest
from PIL import Image, ImageFont

from unshade.training import pack, packing


@pytest.fixture(scope="session")
def pack_file(samples, tmp_path_factory):
    """The smallest pack that every recipe can train from."""
    root = tmp_path_factory.mktemp("pack")
    astronaut = Image.open(samples / "astronaut.jpg")
    shadowed = np.array(astronaut)
    shadowed[:, :200] //= 2
    pictures = {
        "people/someone.png": Image.open(samples / "portrait-clean.jpg"),
        "scenes/a.png": astronaut,
        "pairs/free/a.png": astronaut,
        "pairs/shadow/a.png": Image.fromarray(shadowed),
    }
    for name, picture in pictures.items():
        (root / name).parent.mkdir(parents=True)
        picture.save(root / name)
    font = ImageFont.load_default(20).path
    assert isinstance(font, io.BytesIO)
    (root / "font.ttf").write_bytes(font.getvalue())
    sources = packing.Sources(
        [root / "people"], 1, [root / "scenes"], [root / "pairs"], [root / "font.ttf"]
    )
    entries = [*packing.weight_entries(), *packing.entries(sources, pytest.fail)]
    pack.write(root / "pack.zip", entries)
    return root / "pack.zip"
