"""Makes two runs draw the same random numbers."""

import functools
import inspect
import os
import random
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from npuscope.errors import UsageError
from npuscope.pytorch.checks import is_integer
from npuscope.pytorch.config import LARGEST_SEED

DEFAULT_SEED = 1234
DROPOUTS = ("dropout", "dropout1d", "dropout2d", "dropout3d", "alpha_dropout", "feature_alpha_dropout")
# The libraries of the devices read these when they start.
DETERMINISTIC_ENVIRONMENT = {"HCCL_DETERMINISTIC": "true", "CUBLAS_WORKSPACE_CONFIG": ":4096:8"}


def seed_all(
    seed: int = DEFAULT_SEED, mode: bool = False, rm_dropout: bool = False, is_enhanced: bool = False
) -> None:
    """Seeds Python, NumPy, and PyTorch on every device.

    `mode` asks for deterministic algorithms. `rm_dropout` sets the probability of every dropout to 0, since
    two kinds of device draw different masks from one seed. `is_enhanced` is accepted and has no effect.
    """
    if not is_integer(seed) or not 0 <= seed <= LARGEST_SEED:
        raise UsageError(f"seed cannot be {seed!r}. It must be an integer from 0 to {LARGEST_SEED}")
    for name, flag in (("mode", mode), ("rm_dropout", rm_dropout), ("is_enhanced", is_enhanced)):
        if not isinstance(flag, bool):
            raise UsageError(f"{name} cannot be {flag!r}. It must be True or False")
    os.environ["PYTHONHASHSEED"] = str(seed)
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)
    if mode:
        use_deterministic_algorithms()
    if rm_dropout:
        remove_dropout()


def use_deterministic_algorithms() -> None:
    for name, value in DETERMINISTIC_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    torch.use_deterministic_algorithms(True)
    torch.backends.cudnn.benchmark = False


def with_zero(function: Callable[..., Any], keyword: str, position: int) -> Callable[..., Any]:
    @functools.wraps(function)
    def without_dropout(*args: Any, **kwargs: Any) -> Any:
        if len(args) > position:
            return function(*args[:position], 0.0, *args[position + 1 :], **kwargs)
        return function(*args, **{**kwargs, keyword: 0.0})

    return without_dropout


@functools.cache
def remove_dropout() -> None:
    functional = torch.nn.functional
    attention = list(inspect.signature(functional.multi_head_attention_forward).parameters)
    probabilities = dict.fromkeys(DROPOUTS, ("p", 1)) | {
        "scaled_dot_product_attention": ("dropout_p", 4),
        "multi_head_attention_forward": ("dropout_p", attention.index("dropout_p")),
    }
    for name, (keyword, position) in probabilities.items():
        setattr(functional, name, with_zero(getattr(functional, name), keyword, position))
