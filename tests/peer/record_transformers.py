"""Runs small transformers models on the CPU and writes their operators as kernel_details.csv files.

The order of operators is PyTorch's own, so it owes nothing to this project's generator.
Usage: record_transformers.py FOLDER; the files are FOLDER/<model>-<mode>/kernel_details.csv.
"""

import csv
import sys
from pathlib import Path

import torch
import transformers
from torch.utils._python_dispatch import TorchDispatchMode

LAYERS = 6
MODES = ["train", "recompute", "infer"]
MODELS = [
    *["llama", "qwen3", "gemma2", "gemma3_text", "phi", "phi3", "olmo2", "cohere", "starcoder2", "glm4"],
    *["gpt2", "gptj", "gpt_neox", "opt", "bloom", "falcon", "mpt", "bert", "modernbert"],
    *["mixtral", "qwen2_moe", "qwen3_moe", "deepseek_v3", "glm4_moe", "gpt_oss", "qwen3_next", "mamba"],
]
SIZES = {
    "num_hidden_layers": LAYERS,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_attention_heads": 4,
    "num_key_value_heads": 4,
    "vocab_size": 500,
    "pad_token_id": 0,
}
EXPERTS = {"num_experts_per_tok": 2, "moe_intermediate_size": 32}
GROUPED = EXPERTS | {"n_routed_experts": 4, "n_group": 1, "topk_group": 1, "first_k_dense_replace": 2}
MORE_SIZES = {
    "gptj": {"rotary_dim": 8},
    "opt": {"ffn_dim": 96, "word_embed_proj_dim": 64},
    "qwen2_moe": EXPERTS | {"num_experts": 4, "shared_expert_intermediate_size": 32},
    "qwen3_moe": EXPERTS | {"num_experts": 4, "decoder_sparse_step": 2},
    "qwen3_next": EXPERTS | {"num_experts": 4, "linear_num_value_heads": 2, "linear_num_key_heads": 2},
    "deepseek_v3": GROUPED | {"q_lora_rank": 16, "kv_lora_rank": 16},
    "glm4_moe": GROUPED,
    "gpt_oss": {"num_local_experts": 4, "num_experts_per_tok": 2},
}
# What the Ascend kernels of these operators are called.
TYPES = {
    "mm": "MatMulV2",
    "addmm": "MatMulV2",
    "bmm": "BatchMatMulV2",
    "baddbmm": "BatchMatMulV2",
    "grouped_mm": "GroupedMatmul",
    "mean": "ReduceMean",
    "sum": "ReduceSum",
    "pow": "Pows",
    "div": "RealDiv",
    "to_copy": "Cast",
    "silu": "Swish",
    "native_layer_norm": "LayerNormV3",
    "native_layer_norm_backward": "LayerNormGradV3",
    "scaled_dot_product_flash_attention_for_cpu": "FlashAttentionScore",
    "scaled_dot_product_flash_attention_for_cpu_backward": "FlashAttentionScoreGrad",
}


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.types = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        name = operator.overloadpacket.__name__.strip("_")
        if not operator.is_view and not name.startswith(("empty", "unsafe_view", "local_scalar", "record")):
            self.types.append(TYPES.get(name, name.replace("_backward", "_grad").title().replace("_", "")))
        return operator(*args, **(kwargs or {}))


def record(name, mode):
    config = transformers.AutoConfig.for_model(name, **SIZES, **MORE_SIZES.get(name, {}))
    family = transformers.AutoModelForMaskedLM if "bert" in name else transformers.AutoModelForCausalLM
    model = family.from_config(config).train(mode != "infer")
    if mode == "recompute":
        model.gradient_checkpointing_enable()
    optimizer = torch.optim.AdamW(model.parameters())
    tokens = torch.randint(1, SIZES["vocab_size"], (2, 8))
    with Recorder() as recorder, torch.set_grad_enabled(mode != "infer"):
        for _ in range(3):
            if mode == "infer":
                model(tokens).logits.argmax(-1)
            else:
                model(tokens, labels=tokens).loss.backward()
        optimizer.step()
    return recorder.types


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    for name in MODELS:
        for mode in MODES:
            folder = Path(sys.argv[1]) / f"{name}-{mode}"
            folder.mkdir(parents=True, exist_ok=True)
            with (folder / "kernel_details.csv").open("w", newline="") as file:
                writer = csv.writer(file)
                writer.writerow(["Name", "Type", "Accelerator Core", "Start Time(us)", "Duration(us)"])
                for row, kind in enumerate(record(name, mode)):
                    writer.writerow([kind, kind, "AI_CORE", f"{1_700_000_000_000_000 + 7 * row}.125", 5])


if __name__ == "__main__":
    main()
