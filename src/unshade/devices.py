"""The torch device that a user names."""

import torch

from unshade.errors import OptionError


def torch_device(name: str) -> torch.device:
    try:
        torch.ones(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:  # torch raises each of these
        reason = str(error).splitlines()[0]
        raise OptionError(f"cannot use the device '{name}': {reason}") from error
    return torch.device(name)
