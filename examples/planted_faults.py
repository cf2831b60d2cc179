"""Plants a fault in a pretrained model, records the run with and without it, and finds the fault.

    python examples/planted_faults.py gpt2|resnet18 FOLDER

The faults sit in kernels, below the Python API, as a device's do: no argument or name gives them away.
Needs torch, and transformers or timm; the models come from Hugging Face.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

import npuscope
from npuscope.pytorch import PrecisionDebugger, seed_all

aten = torch.ops.aten


@dataclass
class Fault:
    name: str
    kernel: Any = None
    # Which call of the kernel goes wrong, from 0.
    call: int = 0
    spoil: Callable[[Any], Any] = lambda result: result


class FaultyDevice(TorchDispatchMode):
    def __init__(self, fault: Fault) -> None:
        super().__init__()
        self.fault, self.calls = fault, 0

    def __torch_dispatch__(self, kernel: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = kernel(*args, **(kwargs or {}))
        if kernel is not self.fault.kernel:
            return result
        self.calls += 1
        return self.fault.spoil(result) if self.calls == self.fault.call + 1 else result


def gpt2() -> tuple[Any, Callable[[], Any], list[Fault]]:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained("openai-community/gpt2")
    tokenizer = AutoTokenizer.from_pretrained("openai-community/gpt2")
    tokens = tokenizer("The loss went up after we moved to the new machine.", return_tensors="pt").input_ids
    faults = [
        Fault("rows_reversed", aten.addmm.default, 22, lambda result: result.flip(0)),
        Fault("wrong_gradient", aten.tanh_backward.default, 3, lambda result: result * 1.01),
    ]
    return model, lambda: model(tokens, labels=tokens).loss, faults


def resnet18() -> tuple[Any, Callable[[], Any], list[Fault]]:
    import timm

    model = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True).train()
    images, labels = torch.randn(2, 3, 64, 64), torch.tensor([207, 281])
    faults = [
        Fault("low_precision", aten.convolution.default, 8, lambda result: result.bfloat16().float()),
        Fault("layout_mixed_up", aten.convolution.default, 3, lambda result: result.mT.contiguous()),
    ]
    return model, lambda: torch.nn.functional.cross_entropy(model(images), labels), faults


def main(model_name: str, folder: Path) -> None:
    seed_all(1234)
    model, loss, faults = {"gpt2": gpt2, "resnet18": resnet18}[model_name]()
    buffers = [buffer.clone() for buffer in model.buffers()]
    for fault in [Fault("golden"), Fault("clean"), *faults]:
        model.zero_grad()
        for buffer, first in zip(model.buffers(), buffers, strict=True):
            buffer.copy_(first)
        with FaultyDevice(fault), PrecisionDebugger(dump_path=folder / fault.name, level="mix", model=model):
            loss().backward()
        if fault.name != "golden":
            print(f"--- {fault.name}\n{npuscope.compare(folder / fault.name, folder / 'golden')}\n")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
