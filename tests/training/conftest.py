import io
import json

import numpy as np
import pytest
from PIL import Image, ImageFont

from unshade.training import pack, packing


@pytest.fixture(scope="session")
def pack_file(samples, tmp_path_factory):
    """The smallest pack with every kind of picture."""
    root = tmp_path_factory.mktemp("pack")
    astronaut, person = (Image.open(samples / x) for x in ("astronaut.jpg", "portrait-clean.jpg"))
    shadowed = np.array(astronaut)
    shadowed[:, :200] //= 2
    pictures = {
        "people/someone.png": person,
        "shaded/bare.png": astronaut,
        "shaded/hatted.png": person,
        "scenes/a.png": astronaut,
        "things/a.png": astronaut.convert("RGBA").rotate(30),
        "pairs/free/a.png": astronaut,
        "pairs/shadow/a.png": Image.fromarray(shadowed),
    }
    for name, picture in pictures.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(root / name)
    font = ImageFont.load_default(20).path
    assert isinstance(font, io.BytesIO)
    (root / "font.ttf").write_bytes(font.getvalue())
    hat = {"photo": "shaded/hatted", "hat": [[290, 330, 330, 150, 570, 150, 610, 330]]}
    (root / "outlines.jsonl").write_text(json.dumps(hat))
    sources = packing.Sources(
        faces=[root / "people"],
        shaded_faces=[root / "shaded"],
        prior_faces=1,
        hats=[root / "things"],
        backdrops=[root / "scenes"],
        photos=[root / "scenes"],
        people=[root / "people"],
        shadowed=[root / "pairs/shadow"],
        pages=[root / "scenes"],
        cutouts=[root / "things"],
        pairs=[root / "pairs"],
        fonts=[root / "font.ttf"],
        outlines=[root / "outlines.jsonl"],
    )
    pack.write(root / "pack.zip", packing.entries(sources, pytest.fail))
    return root / "pack.zip"
