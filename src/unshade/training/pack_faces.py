"""Faces for a pack, from photos and from the prior, with the maps that lighting needs."""

from collections.abc import Iterator, Mapping, Sequence

import cv2
import numpy as np
import torch
from matplotlib.tri import LinearTriInterpolator, Triangulation

from unshade.faces import Face, find_faces, regions, share
from unshade.faces.face import MOUTH
from unshade.inversion.mobile_stylegan import MobileStyleGan
from unshade.photo import Photo
from unshade.render.sheets import to_image
from unshade.render.view import View, view
from unshade.training.pack import MAPS, MARGIN, Entry, webp

_LARGEST = 608  # pixels: the marks network's scale
_MAP = 160
_SURVEY = 150  # faces drawn plainly, to learn which latent directions turn a head or darken skin


def face_entries(
    name: str, photo: Photo, faces: Sequence[Face], outlined: Mapping[str, np.ndarray]
) -> Iterator[Entry]:
    """The photo's outlined face, or else its largest. `name` is KIND/GROUP/FILE."""
    face = max(faces, key=lambda face: (_is_outlined(face, outlined), face.radius))
    size = min(_LARGEST, round(face.frame(MARGIN)[1]))
    seen = view(photo, face.alignment(size, MARGIN), (size, size))
    yield f"{name}.picture.webp", webp(to_image(seen.pixels * seen.inside[..., None]), 90)

    parts = regions(face, seen)
    hat = seen.sample(outlined["hat"]) if "hat" in outlined else np.zeros_like(seen.inside)
    bare = seen.sample(outlined["skin"]) if "skin" in outlined else _bare_skin(seen, parts)
    bare = bare * (1 - hat)
    yield f"{name}.bare.webp", webp(to_image(bare), 70)
    if hat.any():
        yield f"{name}.hat.webp", webp(to_image(hat), 80)

    own = share(face, faces, seen) if len(faces) > 1 else 1
    maps = {
        "person": np.maximum(parts["person"] * own, np.maximum(bare, hat)),
        "skin": bare * (1 - parts["face"] + parts["skin"]),  # less the eyes, brows and lips
        "inside": seen.inside,
    }
    small = view(photo, face.alignment(_MAP, MARGIN), (_MAP, _MAP))
    maps = {key: cv2.resize(x, small.size, interpolation=cv2.INTER_AREA) for key, x in maps.items()}
    maps["height"] = _height(face, small, maps["person"])
    yield f"{name}.maps.webp", webp(to_image(np.vstack([maps[key] for key in MAPS])), 90)


def _is_outlined(face: Face, outlined: Mapping[str, np.ndarray]) -> bool:
    if "skin" not in outlined:
        return False
    x, y = face.centre.astype(int).clip(0, np.array(outlined["skin"].shape[::-1]) - 1)
    return bool(outlined["skin"][y, x])


def prior_faces(count: int, seed: int) -> Iterator[tuple[Photo, Face]]:
    """Faces from the generator, pushed towards what it rarely draws.

    That is dark skin, turned and tilted heads, and closed eyes. The directions come from a
    ridge regression of those traits on the first faces' latents.
    """
    prior, random = MobileStyleGan.load(), np.random.default_rng(seed)
    latents: list[np.ndarray] = []
    traits: list[np.ndarray] = []
    with torch.no_grad():
        pool = prior.map(
            torch.from_numpy(random.standard_normal((2 * count + 2000, 512), "f"))
        ).numpy()
    mean, spread = pool.mean(0), np.cov(pool.T)
    for latent in pool - mean:
        if len(latents) == count:
            return
        latent = latent * random.uniform(0.65, 0.95)
        if len(latents) >= _SURVEY:
            if len(latents) % _SURVEY == 0:
                directions = _directions(np.array(latents), np.array(traits), spread)
            push = [-random.uniform(1, 3), random.normal(0, 2.2), random.normal(0, 2), -3]
            latent = latent + (push * (random.random(4) < (0.35, 0.45, 0.3, 0.2))) @ directions
        with torch.no_grad():
            picture = prior.draw(torch.from_numpy((mean + latent).astype("f"))[None], 352)
        photo = Photo.from_array(np.asarray(to_image(picture[0].permute(1, 2, 0).numpy())))
        faces = find_faces(photo)
        if len(faces) == 1 and faces[0].score > 0.9:
            latents.append(latent)
            traits.append(_traits(photo, faces[0]))
            yield photo, faces[0]


def _traits(photo: Photo, face: Face) -> np.ndarray:
    """Skin lightness, yaw, pitch and eye opening."""
    points = face.landmarks
    x, y = points[[50, 280, 151, 5, 205, 425], :2].astype(int).clip(0, len(photo.pixels) - 1).T
    opening = points[[145, 374], 1].mean() - points[[159, 386], 1].mean()
    yaw, pitch = points[234, 2] - points[454, 2], points[10, 2] - points[152, 2]
    return np.array([np.median(photo.pixels[y, x].mean(1)), yaw, pitch, opening])


def _directions(latents: np.ndarray, traits: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """For each trait, the likeliest latent step that raises it by one of the prior's deviations."""
    centred = latents - latents.mean(0)
    ridge = centred.T @ centred + np.trace(spread) * np.eye(len(spread))
    slopes = np.linalg.solve(ridge, centred.T @ (traits - traits.mean(0))).T
    steps = slopes @ spread
    return steps / np.sqrt((steps * slopes).sum(1, keepdims=True))


def _bare_skin(seen: View, parts: Mapping[str, np.ndarray]) -> np.ndarray:
    """The face, with whatever of the person has its skin's colour: scalp, ears and neck."""
    colour = np.log(cv2.GaussianBlur(seen.pixels, (0, 0), 1) + 0.05)
    offset = colour - np.median(colour[parts["skin"] > 0], axis=0)
    level = offset.mean(2)
    alike = (np.abs(level) < 0.45) & (np.abs(offset - level[..., None]).max(2) < 0.09)
    return np.maximum(parts["face"], alike * (parts["person"] > 0.8)).astype(np.float32)


def _height(face: Face, seen: View, person: np.ndarray) -> np.ndarray:
    """Nearness to the camera, where 1 is half the picture's side."""
    points = seen.locate(face.landmarks[:, :2])
    near = -face.landmarks[:, 2] / seen.step
    rows, columns = np.indices(person.shape)
    surface = LinearTriInterpolator(Triangulation(*points.T), near - near.mean())(columns, rows)
    known, mesh = (~surface.mask).astype("f"), surface.filled(0).astype("f")
    nearby = cv2.GaussianBlur(mesh, (0, 0), 4) / (cv2.GaussianBlur(known, (0, 0), 4) + 1e-6)
    body = cv2.distanceTransform((person + 1 - seen.inside > 0.5).astype(np.uint8), cv2.DIST_L2, 5)
    dome = 3.5 * np.sqrt(body.clip(0, 40)) - 38
    # Hair runs on from the forehead, while the neck steps back under the jaw.
    away = cv2.distanceTransform((known == 0).astype(np.uint8), cv2.DIST_L2, 5)
    reach = np.interp(rows, points[MOUTH, 1].mean() + np.array([-15, 5]), [14, 1])
    join = (1 - away / reach).clip(0, 1)
    around = dome + join * (nearby - dome)
    height = np.where(known > 0, mesh, around).astype("f")
    # Landmarks on the far side of a turned head leave pits.
    height = cv2.morphologyEx(
        height, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
    )
    return height / (_MAP / 2) + 0.6
