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


def fast_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
