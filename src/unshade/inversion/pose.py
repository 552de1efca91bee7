"""Bends the generator's average face onto the landmarks of the photo's.

Left to find a turned head by itself, the optimiser stays frontal and calls the difference shadow.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from unshade.faces import face_in_box
from unshade.inversion.decomposition import picture
from unshade.photo import Photo

_KNOTS = 32  # across the warp's grid
_REACH = 1 / 16  # of a landmark, in half sides


def pose_flow(average: Tensor, landmarks: Tensor) -> Tensor:
    """From each knot of a grid to its point of the drawn face: 1x2xKxK, in half sides.

    `landmarks` (468x2) are the photo's, from -1 to 1 across the crop.
    """
    size = average.shape[-1]
    drawn = Photo.from_array(np.rint(255 * picture(average)).astype(np.uint8))
    found = face_in_box(drawn, (size // 5, size // 4, 3 * size // 5, 2 * size // 3))
    shift = landmarks.new_tensor(2 * found.landmarks[:, :2] / size - 1) - landmarks
    knots = F.affine_grid(torch.eye(2, 3).to(landmarks)[None], [1, 1, _KNOTS, _KNOTS], False)
    weight = (torch.cdist(knots[0], landmarks[None]).square() + _REACH**2) ** -3
    flow = weight @ shift / weight.sum(2, keepdim=True)
    return flow.permute(2, 0, 1)[None]
