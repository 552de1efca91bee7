import pytest
import torch

from unshade.training.pack import Pack
from unshade.training.recipes import RECIPES
from unshade.training.synthesis.dice import Dice

CPU = torch.device("cpu")


@pytest.fixture(scope="module", params=list(RECIPES))
def draw(request, pack_file):
    synthesis = RECIPES[request.param].synthesis(Pack([pack_file]), CPU, 120, 0)

    def batch(seed):
        torch.manual_seed(seed)
        return synthesis(Dice(24, 96, CPU))

    return batch


def test_the_truth_is_the_photo_wherever_nothing_was_spoiled(draw):
    batch = draw(0)
    assert torch.equal(batch.photo * (1 - batch.mask), batch.clean * (1 - batch.mask))
    assert all(0 <= x.min() <= x.max() <= 1 for x in (batch.photo, batch.clean, batch.hint))


def test_most_pictures_are_spoiled_and_some_are_left_clean(draw):
    spoiled = torch.cat([(b.photo - b.clean).abs().amax((1, 2, 3)) for b in (draw(0), draw(1))])
    assert (spoiled > 0.1).float().mean() > 0.5
    assert (spoiled == 0).any()


def test_a_seed_decides_the_batch(draw):
    assert torch.equal(draw(3).photo, draw(3).photo)
    assert not torch.equal(draw(3).photo, draw(4).photo)
