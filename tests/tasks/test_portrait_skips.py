from unittest.mock import patch

import cv2
import numpy as np
import pytest

from unshade import Options
from unshade.api import estimating
from unshade.photo import read


def passes(pixels, mask=None):
    """How many faces are found, and how often the network runs."""
    session = estimating.load(Options("portrait")).network.session
    with patch.object(session, "run", wraps=session.run) as spy:
        found = estimating.estimate(pixels, Options("portrait"), mask=mask)
    return len(found.faces), spy.call_count


@pytest.fixture(scope="module")
def person(samples):
    return read(samples / "portrait-clean.jpg").pixels


def test_the_network_runs_only_on_the_heads_that_a_mask_reaches(person):
    pair = np.hstack([person, person])
    mask = np.zeros(pair.shape[:2], np.uint8)
    mask[450, 450] = 255
    assert passes(pair) == (2, 2)
    assert passes(pair, mask) == (2, 1)


def test_a_speck_of_a_face_is_counted_and_left_unless_a_mask_asks_for_it(person):
    speck = cv2.resize(person, (42, 42), interpolation=cv2.INTER_AREA)
    assert passes(speck) == (1, 0)
    assert passes(speck, np.full((42, 42), 255, np.uint8)) == (1, 1)
