import numpy as np
import pytest
from skimage import color
from skimage import metrics as reference

from unshade.evaluation import evaluate, metrics
from unshade.evaluation.report import load


def test_the_measures_agree_with_scikit_image(samples):
    truth = load(samples / "astronaut.jpg")
    result = truth.copy()
    result[60:200, 90:] //= 2
    ssim = reference.structural_similarity(
        result, truth, channel_axis=2, gaussian_weights=True, use_sample_covariance=False
    )
    lab = np.abs(color.rgb2lab(result) - color.rgb2lab(truth)).sum(axis=2).mean()
    assert metrics.psnr(result, truth) == pytest.approx(
        reference.peak_signal_noise_ratio(truth, result)
    )
    assert metrics.ssim(result, truth) == pytest.approx(ssim)
    assert metrics.lab_error(result, truth) == pytest.approx(lab)


def test_the_unedited_scenes_score_as_published(data):
    pairs = data / "scenes" / "test"
    means = evaluate(pairs / "shadow", pairs / "free", lpips=False).means()["result"]["all"]
    assert (means["psnr"], means["lab_error"]) == pytest.approx((17.29, 14.10), abs=0.005)
