"""Real architectures at small widths, each with a batch and a loss."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import timm
import torch
import transformers as hf
from torch.nn import functional

VOCABULARY = 128


@dataclass
class Task:
    model: torch.nn.Module
    batch: torch.Tensor
    loss: Callable[[Any, torch.Tensor], torch.Tensor]


def language(config: Any, attention: str = "eager", kind: Any = hf.AutoModelForCausalLM) -> Task:
    config.vocab_size = VOCABULARY
    config.use_cache = False
    config.pad_token_id = config.bos_token_id = config.eos_token_id = config.decoder_start_token_id = 0
    model = kind.from_config(config, attn_implementation=attention)
    return Task(model, torch.randint(1, VOCABULARY, (2, 16)), lambda net, ids: net(ids, labels=ids).loss)


def vision(name: str, size: int = 32, **options: Any) -> Task:
    labels = torch.randint(0, 10, (8,))
    model = timm.create_model(name, num_classes=10, **options)
    images = torch.randn(8, 3, size, size)
    return Task(model, images, lambda net, batch: functional.cross_entropy(net(batch), labels))


def encoder(layers: int) -> Task:
    """PyTorch's own post-norm transformer, whose default initialisation is far less tame."""
    layer = torch.nn.TransformerEncoderLayer(32, 4, 64, 0.0, batch_first=True)
    stack = torch.nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)
    goal = torch.randn(2, 12, 4)
    model = torch.nn.Sequential(stack, torch.nn.Linear(32, 4))
    return Task(model, torch.randn(2, 12, 32), lambda net, x: functional.mse_loss(net(x).float(), goal))


def perceptron(layers: int, activation: Callable[[], torch.nn.Module]) -> Task:
    parts = [part for _ in range(layers) for part in (torch.nn.Linear(24, 24), activation())]
    labels = torch.randint(0, 24, (8,))
    model = torch.nn.Sequential(*parts, torch.nn.Linear(24, 24))
    return Task(model, torch.randn(8, 24), lambda net, x: functional.cross_entropy(net(x), labels))


def sizes(layers: int, spread: float = 0.02) -> dict[str, Any]:
    return {
        "hidden_size": 64,
        "intermediate_size": 128,
        "num_attention_heads": 4,
        "num_hidden_layers": layers,
        "max_position_embeddings": 32,
        "initializer_range": spread,
    }


def gpt2(layers: int, spread: float) -> Task:
    return language(
        hf.GPT2Config(n_embd=48, n_head=4, n_layer=layers, n_positions=32, initializer_range=spread)
    )


def trained_language(name: str) -> Task:
    text = "The capital of France is Paris, and the river that runs through it is called the Seine."
    ids = hf.AutoTokenizer.from_pretrained(name)(text, return_tensors="pt").input_ids
    model = hf.AutoModelForCausalLM.from_pretrained(name, attn_implementation="eager", use_cache=False)
    return Task(model, ids, lambda net, batch: net(batch, labels=batch).loss)


# The rules' constants were chosen on these.
TUNING: dict[str, Callable[[], Task]] = {
    "gpt2-2": lambda: gpt2(2, 0.15),
    "gpt2-12": lambda: gpt2(12, 0.02),
    "llama-8": lambda: language(hf.LlamaConfig(**sizes(8, 0.08)), "sdpa"),
    "bert-3": lambda: language(hf.BertConfig(**sizes(3, 0.05)), kind=hf.AutoModelForMaskedLM),
    "mixtral-2": lambda: language(
        hf.MixtralConfig(
            **sizes(2), num_key_value_heads=2, num_local_experts=4, experts_implementation="eager"
        )
    ),
    "encoder-4": lambda: encoder(4),
    "relu-6": lambda: perceptron(6, torch.nn.ReLU),
    "resnet-18": lambda: vision("resnet18", channels=(8, 16, 32, 64), zero_init_last=False),
    "efficientnet": lambda: vision("test_efficientnet"),
    "gpt2-trained": lambda: trained_language("openai-community/gpt2"),
    "resnet-trained": lambda: vision("resnet18.a1_in1k", 64, pretrained=True),
}

# These only give the reported figures.
HELD_OUT: dict[str, Callable[[], Task]] = {
    "qwen2-2": lambda: language(hf.Qwen2Config(**sizes(2, 0.1), num_key_value_heads=2)),
    "neox-16": lambda: language(hf.GPTNeoXConfig(**sizes(16)), "sdpa"),
    "opt-4": lambda: language(hf.OPTConfig(**sizes(4), ffn_dim=128, word_embed_proj_dim=64)),
    "vit-6": lambda: vision("test_vit", img_size=32, patch_size=8),
    "convnext": lambda: vision("test_convnext", ls_init_value=None),
    "regnet": lambda: vision("regnetx_002", 64),
    "tanh-4": lambda: perceptron(4, torch.nn.Tanh),
}
