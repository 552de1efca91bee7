"""Silhouettes of the things that cast shadows."""

import cv2
import numpy as np

from unshade.training.synthesis.pen import Pen, heading


def silhouettes(count: int, random: np.random.Generator) -> np.ndarray:
    """N x 1 x 256 x 256 uint8, 255 where light is blocked. Shapes run on past the border."""
    kinds = {_hand: 5, _board: 5, _brim: 3, _blob: 3, _figure: 3, _leaves: 3, _poles: 3}
    kinds |= {_hair: 1, _glasses: 1, _blinds: 1, _dapples: 1}
    drawn = []
    for kind in random.choice(np.repeat(np.array(list(kinds)), list(kinds.values())), count):
        pen = Pen(256, random)
        kind(pen)
        drawn.append(pen.canvas)
    return np.stack(drawn)[:, None]


def _hand(pen: Pen) -> None:
    palm, spread, width = np.array([0, 0.2]), pen.uniform(0.02, 0.33), pen.uniform(0.085, 0.13)
    pen.fill(pen.oval(palm, pen.uniform(0.18, 0.26), 0.27))
    pen.line([palm + (0, 0.2), (pen.uniform(-0.4, 0.4), 1.3)], pen.uniform(0.26, 0.38))
    for finger, length in enumerate((0.36, 0.45, 0.49, 0.43, 0.36)):
        thumb = finger == 4
        root = palm + ((0.17, 0.08) if thumb else (0.11 * finger - 0.17, -0.16))
        angle = -np.pi / 2 + (pen.uniform(0.3, 1.3) if thumb else spread * (finger - 1.5))
        folded = pen.uniform(0.2, 0.5) if pen.uniform() < 0.2 else 1
        pen.line(pen.curve(root, angle, length * folded, 0.12), width)


def _board(pen: Pen) -> None:
    """A wall, a book, a phone or a card."""
    half, depth, top = pen.uniform(0.12, 1.5), pen.uniform(0.3, 3), pen.uniform(-0.45, 0.2)
    corners = np.array([(-half, top), (half, top), (half, top + depth), (-half, top + depth)])
    corners += pen.random.normal(0, 0.07, (4, 2)) + (pen.uniform(-half, half), 0)
    pen.fill(corners)
    pen.line(corners, pen.uniform(0, 0.1), closed=True)
    if pen.uniform() < 0.4:
        pen.line([corners.mean(0), (pen.uniform(-1, 1), 1.4)], pen.uniform(0.05, 0.3))


def _brim(pen: Pen) -> None:
    depth = pen.uniform(0.4, 1)
    pen.fill(pen.oval((0, pen.uniform(-0.25, 0.3) - depth), pen.uniform(0.45, 1.6), depth))
    if pen.uniform() < 0.15:  # straw
        for _ in range(300):
            pen.fill(pen.oval(pen.point(), *pen.uniform(0.005, 0.02, 2)), 0)


def _blob(pen: Pen) -> None:
    noise = sum(
        weight
        * cv2.resize(
            pen.random.normal(size=(cells, cells)), pen.canvas.shape, None, 0, 0, cv2.INTER_CUBIC
        )
        for cells, weight in ((3, 1), (7, pen.uniform(0, 0.8)), (22, pen.uniform(0, 0.5) ** 2))
    )
    pen.canvas[:] = (128 + 4000 * (noise - np.quantile(noise, pen.uniform(0.4, 0.85)))).clip(0, 255)


def _figure(pen: Pen) -> None:
    scale = pen.uniform(0.5, 1.7)
    neck = np.array([0, pen.uniform(-0.4, 0.2)])
    hips = neck + (0, 0.6 * scale)
    pen.fill(pen.oval(neck - (0, 0.15 * scale), 0.12 * scale, 0.16 * scale))
    pen.line([neck + (0, 0.2 * scale), hips], pen.uniform(0.3, 0.45) * scale)
    for side in (-1, 1):
        arm = pen.curve(
            neck + np.array([0.17 * side, 0.12]) * scale,
            np.pi / 2 - side * pen.uniform(0, 3),
            0.6 * scale,
            0.8,
        )
        pen.line(arm, 0.1 * scale)
        leg = pen.curve(
            hips + (0.09 * side * scale, 0), np.pi / 2 - side * pen.uniform(0, 0.2), 2, 0.05
        )
        pen.line(leg, 0.15 * scale)


def _leaves(pen: Pen) -> None:
    length, slender = np.exp(pen.uniform(-2.4, -0.6)), pen.uniform(0.08, 0.65)
    for _ in pen.count(1, 5):
        angle = pen.angle()
        branch = pen.curve(pen.point(0.5) - 1.1 * heading(angle), angle, pen.uniform(1, 2), 0.4)
        pen.line(branch, pen.uniform(0.005, 0.04))
        for _ in range(int(pen.uniform(1, 5) / length)):
            rib = pen.curve(
                branch[pen.random.integers(8, 32)],
                angle + pen.random.normal(0, 1),
                length * pen.uniform(0.6, 1.3),
                0.3,
            )
            pen.fill(pen.blade(rib, length * slender))


def _poles(pen: Pen) -> None:
    for _ in pen.count(1, 3):
        angle = pen.angle()
        path = pen.curve(
            pen.point(0.4) - 1.5 * heading(angle),
            angle,
            pen.uniform(1.5, 3.5),
            pen.uniform(0, 0.7) ** 2,
        )
        pen.line(path, np.exp(pen.uniform(-4, -1)))


def _hair(pen: Pen) -> None:
    root, angle = pen.point(0.4) - (0, 0.8), pen.uniform(1, 2.1)
    for _ in pen.count(5, 50):
        strand = pen.curve(
            root + pen.point(0.3), angle + pen.random.normal(0, 0.2), pen.uniform(0.4, 1.2), 0.35
        )
        pen.fill(pen.blade(strand, pen.uniform(0.01, 0.08)))


def _glasses(pen: Pen) -> None:
    long, short, width = pen.uniform(0.16, 0.24), pen.uniform(0.1, 0.2), pen.uniform(0.015, 0.05)
    tint = int(pen.random.choice([0, 0, 120, 230]))
    for side in (-1, 1):
        lens = pen.oval((side * (long + 0.04), 0), long, short)
        pen.fill(lens, tint)
        pen.line(lens, width, closed=True)
        pen.line([(side * (2 * long + 0.04), 0), (side * 0.8, -0.15)], width)
    pen.line([(-0.04, 0), (0.04, 0)], width)


def _blinds(pen: Pen) -> None:
    period, duty = np.exp(pen.uniform(-2.3, -0.7)), pen.uniform(0.15, 0.65)
    crossed = pen.uniform() < 0.25
    for offset in np.arange(-1.2, 1.2, period):
        slat = np.array([(-2, offset), (2, offset)])
        for line in (slat, slat[:, ::-1])[: 1 + crossed]:
            pen.line(line, period * duty / (1 + crossed))


def _dapples(pen: Pen) -> None:
    """A canopy, with spots of sun."""
    pen.canvas[:] = 255
    for _ in pen.count(15, 60):
        pen.fill(
            pen.oval(pen.point(), pen.uniform(0.08, 0.22), pen.uniform(0.04, 0.2), pen.angle()), 0
        )
