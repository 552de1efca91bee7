import shutil

import numpy as np
import pytest
import torch
from PIL import Image

from unshade.training.cycle.buffer import Buffer
from unshade.training.cycle.data import Data
from unshade.training.cycle.layouts import DataError, Split
from unshade.training.cycle.masks import median_mask, soft_mask


def colours(pictures):
    """Tells the scenes apart, in shadow or not."""
    return pictures.flatten(2).quantile(0.8, dim=2)


def test_cut_and_mismatched_pictures_are_all_named(scenes, small, tmp_path):
    shutil.copytree(scenes.clean, tmp_path / "free")
    (tmp_path / "free/1.png").write_bytes((scenes.clean / "1.png").read_bytes()[:200])
    Image.new("RGB", (50, 40)).save(tmp_path / "free/4.png")
    with pytest.raises(DataError) as caught:
        Data(Split(scenes.shadowed, tmp_path / "free"), small(paired=True))
    assert "1.png: the PNG file is cut" in str(caught.value)
    assert "4.png is 50x40" in str(caught.value)


def test_augmentation_moves_a_pair_and_its_mask_alike(scenes, small, tmp_path):
    for path in scenes.shadowed.iterdir():
        dark = np.array(Image.open(path)) < np.array(Image.open(scenes.clean / path.name))
        Image.fromarray(dark[..., 0]).save(tmp_path / path.name)
    torch.manual_seed(0)
    settings = small(paired=True, copies=3, jitter=0.05)
    batch = Data(Split(scenes.shadowed, scenes.clean, tmp_path), settings).batch(0, "cpu")
    assert batch.clean.shape == (8, 3, 64, 64)
    assert (batch.clean * (1 - batch.mask / 2) - batch.shadowed).abs().mean() < 0.004
    assert (batch.mask[0] - batch.mask[2]).abs().mean() > 0.05


def test_unpaired_draws_see_each_picture_once_and_ignore_the_names(scenes, small):
    batch = Data(scenes, small(paired=False, augment=False, batch=6)).batch(0, "cpu")
    same = torch.cdist(colours(batch.shadowed), colours(batch.clean)) < 0.02
    assert same.sum(0).tolist() == same.sum(1).tolist() == [1] * 6
    assert not same.diagonal().all()


def test_a_share_of_the_data(scenes, small):
    assert len(Data(scenes, small(paired=True, data_share=0.5)).stacks[0]) == 3


def test_the_buffer_draws_from_the_newest_samples():
    torch.manual_seed(0)
    buffer = Buffer(3)
    for batch in torch.arange(8.0).split(2):
        buffer.push(batch)
    assert set(buffer.draw(100).tolist()) == {5, 6, 7}


def test_the_published_mask_marks_half_the_picture_and_the_soft_one_the_shadow():
    torch.manual_seed(0)
    clean = torch.full((1, 3, 20, 20), 0.8, requires_grad=True)
    shadowed = 0.8 + 0.002 * torch.randn(1, 3, 20, 20)
    shadowed[..., :2, :] /= 2
    published, soft = median_mask(clean, shadowed), soft_mask(clean, shadowed)
    assert published.unique().tolist() == [0, 1] and published.mean() == 0.5
    assert soft[..., :2, :].min() > 0.95 and soft[..., 2:, :].max() < 0.05
    for mask in (published, soft):
        assert torch.autograd.grad(mask.sum(), clean)[0].any()
