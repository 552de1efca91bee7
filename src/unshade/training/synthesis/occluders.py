"""Silhouettes of the things that cast shadows."""

import cv2
import numpy as np

from unshade.training.synthesis.canvas import Canvas, heading


def silhouettes(count: int, random: np.random.Generator) -> np.ndarray:
    """N x 1 x 256 x 256 uint8, 255 where light is blocked. Shapes run on past the border."""
    kinds = {_hand: 5, _board: 5, _brim: 3, _blob: 3, _figure: 3, _leaves: 3, _poles: 3}
    kinds |= {_hair: 1, _glasses: 1, _blinds: 1, _dapples: 1}
    drawn = []
    for kind in random.choice(np.repeat(np.array(list(kinds)), list(kinds.values())), count):
        canvas = Canvas(256, random)
        kind(canvas)
        drawn.append(canvas.pixels)
    return np.stack(drawn)[:, None]


def _hand(canvas: Canvas) -> None:
    palm, spread, width = (
        np.array([0, 0.2]),
        canvas.uniform(0.02, 0.33),
        canvas.uniform(0.085, 0.13),
    )
    canvas.fill(canvas.oval(palm, canvas.uniform(0.18, 0.26), 0.27))
    canvas.line([palm + (0, 0.2), (canvas.uniform(-0.4, 0.4), 1.3)], canvas.uniform(0.26, 0.38))
    for finger, length in enumerate((0.36, 0.45, 0.49, 0.43, 0.36)):
        thumb = finger == 4
        root = palm + ((0.17, 0.08) if thumb else (0.11 * finger - 0.17, -0.16))
        angle = -np.pi / 2 + (canvas.uniform(0.3, 1.3) if thumb else spread * (finger - 1.5))
        folded = canvas.uniform(0.2, 0.5) if canvas.uniform() < 0.2 else 1
        canvas.line(canvas.curve(root, angle, length * folded, 0.12), width)


def _board(canvas: Canvas) -> None:
    """A wall, a book, a phone or a card."""
    half, depth, top = canvas.uniform(0.12, 1.5), canvas.uniform(0.3, 3), canvas.uniform(-0.45, 0.2)
    corners = np.array([(-half, top), (half, top), (half, top + depth), (-half, top + depth)])
    corners += canvas.random.normal(0, 0.07, (4, 2)) + (canvas.uniform(-half, half), 0)
    canvas.fill(corners)
    canvas.line(corners, canvas.uniform(0, 0.1), closed=True)
    if canvas.uniform() < 0.4:
        canvas.line([corners.mean(0), (canvas.uniform(-1, 1), 1.4)], canvas.uniform(0.05, 0.3))


def _brim(canvas: Canvas) -> None:
    depth = canvas.uniform(0.4, 1)
    canvas.fill(
        canvas.oval((0, canvas.uniform(-0.25, 0.3) - depth), canvas.uniform(0.45, 1.6), depth)
    )
    if canvas.uniform() < 0.15:  # straw
        for _ in range(300):
            canvas.fill(canvas.oval(canvas.point(), *canvas.uniform(0.005, 0.02, 2)), 0)


def _blob(canvas: Canvas) -> None:
    noise = sum(
        weight
        * cv2.resize(
            canvas.random.normal(size=(cells, cells)),
            canvas.pixels.shape,
            None,
            0,
            0,
            cv2.INTER_CUBIC,
        )
        for cells, weight in (
            (3, 1),
            (7, canvas.uniform(0, 0.8)),
            (22, canvas.uniform(0, 0.5) ** 2),
        )
    )
    canvas.pixels[:] = (128 + 4000 * (noise - np.quantile(noise, canvas.uniform(0.4, 0.85)))).clip(
        0, 255
    )


def _figure(canvas: Canvas) -> None:
    scale = canvas.uniform(0.5, 1.7)
    neck = np.array([0, canvas.uniform(-0.4, 0.2)])
    hips = neck + (0, 0.6 * scale)
    canvas.fill(canvas.oval(neck - (0, 0.15 * scale), 0.12 * scale, 0.16 * scale))
    canvas.line([neck + (0, 0.2 * scale), hips], canvas.uniform(0.3, 0.45) * scale)
    for side in (-1, 1):
        arm = canvas.curve(
            neck + np.array([0.17 * side, 0.12]) * scale,
            np.pi / 2 - side * canvas.uniform(0, 3),
            0.6 * scale,
            0.8,
        )
        canvas.line(arm, 0.1 * scale)
        leg = canvas.curve(
            hips + (0.09 * side * scale, 0), np.pi / 2 - side * canvas.uniform(0, 0.2), 2, 0.05
        )
        canvas.line(leg, 0.15 * scale)


def _leaves(canvas: Canvas) -> None:
    length, slender = np.exp(canvas.uniform(-2.4, -0.6)), canvas.uniform(0.08, 0.65)
    for _ in canvas.count(1, 5):
        angle = canvas.angle()
        branch = canvas.curve(
            canvas.point(0.5) - 1.1 * heading(angle), angle, canvas.uniform(1, 2), 0.4
        )
        canvas.line(branch, canvas.uniform(0.005, 0.04))
        for _ in range(int(canvas.uniform(1, 5) / length)):
            rib = canvas.curve(
                branch[canvas.random.integers(8, 32)],
                angle + canvas.random.normal(0, 1),
                length * canvas.uniform(0.6, 1.3),
                0.3,
            )
            canvas.fill(canvas.blade(rib, length * slender))


def _poles(canvas: Canvas) -> None:
    for _ in canvas.count(1, 3):
        angle = canvas.angle()
        path = canvas.curve(
            canvas.point(0.4) - 1.5 * heading(angle),
            angle,
            canvas.uniform(1.5, 3.5),
            canvas.uniform(0, 0.7) ** 2,
        )
        canvas.line(path, np.exp(canvas.uniform(-4, -1)))


def _hair(canvas: Canvas) -> None:
    root, angle = canvas.point(0.4) - (0, 0.8), canvas.uniform(1, 2.1)
    for _ in canvas.count(5, 50):
        strand = canvas.curve(
            root + canvas.point(0.3),
            angle + canvas.random.normal(0, 0.2),
            canvas.uniform(0.4, 1.2),
            0.35,
        )
        canvas.fill(canvas.blade(strand, canvas.uniform(0.01, 0.08)))


def _glasses(canvas: Canvas) -> None:
    long, short, width = (
        canvas.uniform(0.16, 0.24),
        canvas.uniform(0.1, 0.2),
        canvas.uniform(0.015, 0.05),
    )
    tint = int(canvas.random.choice([0, 0, 120, 230]))
    for side in (-1, 1):
        lens = canvas.oval((side * (long + 0.04), 0), long, short)
        canvas.fill(lens, tint)
        canvas.line(lens, width, closed=True)
        canvas.line([(side * (2 * long + 0.04), 0), (side * 0.8, -0.15)], width)
    canvas.line([(-0.04, 0), (0.04, 0)], width)


def _blinds(canvas: Canvas) -> None:
    period, duty = np.exp(canvas.uniform(-2.3, -0.7)), canvas.uniform(0.15, 0.65)
    crossed = canvas.uniform() < 0.25
    for offset in np.arange(-1.2, 1.2, period):
        slat = np.array([(-2, offset), (2, offset)])
        for line in (slat, slat[:, ::-1])[: 1 + crossed]:
            canvas.line(line, period * duty / (1 + crossed))


def _dapples(canvas: Canvas) -> None:
    """A canopy, with spots of sun."""
    canvas.pixels[:] = 255
    for _ in canvas.count(15, 60):
        canvas.fill(
            canvas.oval(
                canvas.point(),
                canvas.uniform(0.08, 0.22),
                canvas.uniform(0.04, 0.2),
                canvas.angle(),
            ),
            0,
        )
