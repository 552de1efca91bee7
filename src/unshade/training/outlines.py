"""Labels for a pack's pictures: the outlines of bare skin, of a hat, or of the main subject."""

import json
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from unshade.errors import UnshadeError


class Outlines:
    """Reads JSON lines such as {"photo": "FOLDER/STEM", "hat": [[x, y, x, y, ...], ...]}.

    Coordinates are pixels of the upright photo. A polygon within another is a hole.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self._photos: dict[str, dict[str, list[np.ndarray]]] = {}
        for path in paths:
            try:
                for row in map(json.loads, path.read_text("utf-8-sig").strip().splitlines()):
                    parts = self._photos.setdefault(row.pop("photo"), {})
                    for part, polygons in row.items():
                        parts[part] = [np.array(p, np.int32).reshape(-1, 2) for p in polygons]
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise UnshadeError(f"{path} is not a file of outlines: {error}") from error

    def masks(self, path: Path, shape: tuple[int, ...]) -> dict[str, np.ndarray]:
        """Each outlined part of this photo, as H x W uint8 that is 255 within."""
        parts = self._photos.get(f"{path.parent.name}/{path.stem}", {})
        return {
            part: cv2.fillPoly(np.zeros(shape[:2], np.uint8), polygons, 255)
            for part, polygons in parts.items()
        }
