import pytest
import torch

from npuscope.pytorch import PrecisionDebugger

torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def fresh_debugger():
    yield
    PrecisionDebugger.close()
