"""The work that speed.py runs in processes of its own. Each job imports only what it needs.

A timed job prints a line each time it has done its work once.
"""

import json
import sys
import time
from pathlib import Path

SAMPLE = Path(__file__).parents[1] / "samples" / "portrait-clean.jpg"
GRAIN = 4  # standard deviation in 8-bit levels; a 12 MP JPEG then weighs about 4 MB, as a phone's
QUALITY = 94


def make(path: str, task: str, megapixels: float, faces: int) -> None:
    """A 4:3 photo of one or two rows of faces, with something for the task to remove.

    For the task "nothing" it is evenly lit. A single head fills half of the height.
    """
    import cv2
    import numpy as np

    height = round((megapixels * 1e6 * 3 / 4) ** 0.5)
    width = height * 4 // 3
    person = cv2.imread(str(SAMPLE))
    if task in ("portrait", "auto"):
        person = _shadowed(person, [(0, 0.38), (1, 0.2), (1, 0.42), (0, 0.6)])
    elif task == "tattoo":
        ink = np.full_like(person, 255)
        cv2.putText(ink, "Ink", (390, 335), cv2.FONT_HERSHEY_SCRIPT_COMPLEX, 2.5, (90, 70, 60), 4)
        person = cv2.multiply(person, cv2.GaussianBlur(ink, (0, 0), 1), scale=1 / 255)
    elif task == "watermark":
        marked = person.copy()
        cv2.putText(marked, "SAMPLE", (270, 530), cv2.FONT_HERSHEY_DUPLEX, 3, (255, 255, 255), 7)
        person = cv2.addWeighted(person, 0.5, marked, 0.5, 0)

    rows = 1 if faces < 4 else 2
    columns = -(-faces // rows)
    side = min(height // rows, width // columns)
    person = cv2.resize(person, (side, side), interpolation=cv2.INTER_AREA)
    empty = np.full_like(person, person[0, 0])
    cells = [person] * faces + [empty] * (rows * columns - faces)
    group = np.vstack([np.hstack(cells[row::rows]) for row in range(rows)])
    top, left = (height - group.shape[0]) // 2, (width - group.shape[1]) // 2
    border = top, height - group.shape[0] - top, left, width - group.shape[1] - left
    photo = cv2.copyMakeBorder(group, *border, cv2.BORDER_REPLICATE)
    if task == "scene":
        photo = _shadowed(photo, [(0, 0.45), (0.45, 0.3), (0.6, 0.65), (1, 0.55), (1, 1), (0, 1)])

    grain = np.random.default_rng(0).normal(0, GRAIN, (256, width, 1)).round().astype(np.int16)
    for row in range(0, height, len(grain)):
        band = photo[row : row + len(grain)]
        band[:] = (band + grain[: len(band)]).clip(0, 255)
    cv2.imwrite(path, photo, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])


def _shadowed(photo, outline):
    """The BGR photo under a sky-lit shadow, whose outline is in fractions of the frame."""
    import cv2
    import numpy as np

    light = np.full((512, 512, 3), 255, np.uint8)
    cv2.fillPoly(light, [np.int32(np.array(outline) * 512)], (140, 120, 115))
    light = cv2.resize(cv2.GaussianBlur(light, (0, 0), 2), photo.shape[1::-1])
    return cv2.multiply(photo, light, scale=1 / 255)


def bare(photos: list[str], output: str) -> None:
    """The least that any tool must do: decode, and encode with the same tables."""
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None
    for photo in photos:
        with Image.open(photo) as image:
            image.save(output, quality="keep")
        print(flush=True)


def library(photos: list[str], output: str, task: str, method: str) -> None:
    import unshade

    options = {} if method == "fast" else {"method": method}
    for photo in photos:
        getattr(unshade, task)(photo, output, overwrite=True, **options)
        print(flush=True)


def count_faces(photo: str) -> None:
    from unshade.faces import find_faces
    from unshade.photo import read

    print(len(find_faces(read(photo))))


def network(photo: str, task: str, runs: int) -> None:
    """Print the working size and the seconds that a real call's passes take, for each run."""
    from unittest.mock import patch

    from unshade import Options
    from unshade.api import estimating

    session = estimating.load(Options(task)).network.session
    with patch.object(session, "run", wraps=session.run) as spy:
        estimating.estimate(photo, Options(task))
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        for call in spy.call_args_list:
            session.run(*call.args)
        seconds.append(time.perf_counter() - start)
    print(json.dumps([spy.call_args.args[1]["photo"].shape[2:], seconds]))


if __name__ == "__main__":
    globals()[sys.argv[1]](*json.loads(sys.argv[2]))
