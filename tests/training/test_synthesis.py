import pytest
import torch

from unshade.training.pack import Pack
from unshade.training.recipes import RECIPES
from unshade.training.synthesis.batch_random import BatchRandom

CPU = torch.device("cpu")


@pytest.fixture(scope="module", params=list(RECIPES))
def draw(request, pack_file):
    synthesis = RECIPES[request.param].synthesis(Pack([pack_file]), CPU, 120, 0)

    def batch(seed):
        torch.manual_seed(seed)
        return synthesis(BatchRandom(24, 96, CPU))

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


def test_the_need_is_nothing_for_a_clean_picture_and_unknown_under_a_mask(draw):
    batch = draw(5)
    known, masked = batch.need.isfinite(), batch.hint[:, 0].amax((1, 2)) > 0
    change = (batch.photo - batch.clean).abs().mean((1, 2, 3))
    assert not (known & masked).any()
    assert batch.need[known & (change == 0) & (batch.weight.amax((1, 2, 3)) > 0)].max() < 0.02
    assert batch.need[known][change[known].argmax()] > 0.8


def test_a_hats_shadow_is_taken_off_the_skin_and_the_hat_stays(pack_file):
    portraits = RECIPES["portrait"].synthesis(Pack([pack_file]), CPU, 12, 0)
    torch.manual_seed(0)
    batch = portraits._new_hat(BatchRandom(12, 128, CPU))
    lifted = (batch.clean - batch.photo).mean(1, keepdim=True).abs() > 0.05
    near_skin = torch.nn.functional.max_pool2d(batch.skin, 9, 1, 4) > 0
    assert lifted.float().mean() > 0.01
    assert not (lifted & ~near_skin).any()


def test_only_pages_are_labelled_as_pages(pack_file):
    scenes = RECIPES["scene-synthetic"].synthesis(Pack([pack_file]), CPU, 12, 0)
    random = BatchRandom(4, 64, CPU)
    assert scenes._over_page(random).page.tolist() == [1] * 4
    assert scenes._staged(random).page.tolist() == [0] * 4
    assert scenes._real_shadow(random).page.isnan().all()  # it may be of a sign
