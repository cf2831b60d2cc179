"""Slight changes to an operator's inputs, and how far they move its results."""

import math
from collections.abc import Callable

import torch

NOISE = {torch.bfloat16: 1e-4, torch.float16: 1e-6, torch.float32: 1e-8, torch.float64: 1e-16}
INTEGER_OF_SIZE = {2: torch.int16, 4: torch.int32, 8: torch.int64}
# A result may move by this factor; for the 16-bit types that is two steps of their last bit.
THRESHOLDS = {torch.float16: 1.002, torch.bfloat16: 1.016}
DEFAULT_THRESHOLD = 1.0002
BACKWARD_FLOOR = 1e-3


def improve_precision(tensor: torch.Tensor) -> torch.Tensor:
    # Accelerators may lack float64.
    return tensor.double() if tensor.is_cpu and tensor.element_size() >= 4 else tensor.float()


def add_noise(tensor: torch.Tensor) -> torch.Tensor:
    noise = NOISE[tensor.dtype]
    return torch.where(tensor.abs() > math.sqrt(noise), tensor + noise, tensor)


def bit_noise(tensor: torch.Tensor) -> torch.Tensor:
    is_normal = tensor.isfinite() & (tensor.abs() >= torch.finfo(tensor.dtype).smallest_normal)
    flipped = tensor.detach().view(INTEGER_OF_SIZE[tensor.element_size()]) ^ 1
    # As a sum, so that a gradient passes through.
    return torch.where(is_normal, tensor + (flipped.view(tensor.dtype) - tensor.detach()), tensor)


def change_value(tensor: torch.Tensor) -> torch.Tensor:
    flat = tensor.flatten()
    return torch.cat([flat[-1:], flat[1:-1], flat[:1]]).view(tensor.shape) if len(flat) > 1 else tensor


PERTURBATIONS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "improve_precision": improve_precision,
    "add_noise": add_noise,
    "bit_noise": bit_noise,
    "change_value": change_value,
    "no_change": lambda tensor: tensor,
    "to_cpu": lambda tensor: tensor,
}


def largest_ratio(first: torch.Tensor, second: torch.Tensor, floor: float) -> float:
    """How many times larger an element is in one result than in the other; `floor` excuses tiny ones."""
    ours, theirs = first.detach().cpu().double(), second.detach().cpu().double()
    if not torch.equal(ours.isfinite(), theirs.isfinite()):
        return math.inf
    ours, theirs = ours.nan_to_num(0, 0, 0), theirs.nan_to_num(0, 0, 0)
    # As the smaller magnitude plus the distance, so that a change of sign counts too.
    smaller = torch.minimum(ours.abs(), theirs.abs())
    return max(1.0, float(((smaller + (ours - theirs).abs()) / (smaller + floor)).max()))
