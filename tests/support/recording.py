"""A small transformer, and ways to record it and to read what was recorded."""

import json
import subprocess
import sys
import textwrap

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

WIDTH, HEADS, TOKENS, VOCABULARY = 16, 2, 8, 32


class Block(nn.Module):
    def __init__(self, dropout):
        super().__init__()
        self.ln1, self.ln2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv, self.proj = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.fc1, self.fc2 = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)
        self.act, self.drop = nn.GELU(), nn.Dropout(dropout)
        self.register_buffer("future", torch.ones(TOKENS, TOKENS, dtype=torch.bool).triu(1))

    def forward(self, x):
        q, k, v = self.qkv(self.ln1(x)).view(len(x), TOKENS, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        scores = 0.25 * torch.matmul(q, k.transpose(-1, -2))
        weights = F.softmax(scores.masked_fill(self.future, -torch.inf), dim=-1)
        x = x + self.proj(torch.matmul(weights, v).transpose(1, 2).reshape(x.shape))
        return x + self.drop(self.fc2(self.act(self.fc1(self.ln2(x)))))


class Transformer(nn.Module):
    def __init__(self, dropout=0.0, reentrant=None):
        super().__init__()
        torch.manual_seed(0)
        self.emb = nn.Embedding(VOCABULARY, WIDTH)
        self.blocks = nn.ModuleList(Block(dropout) for _ in range(2))
        self.head = nn.Linear(WIDTH, VOCABULARY, bias=False)
        self.reentrant = reentrant
        self.register_buffer("text", torch.randint(VOCABULARY, (2, TOKENS)))

    def forward(self):
        x = self.emb(self.text)
        for block in self.blocks:
            x = block(x) if self.reentrant is None else checkpoint(block, x, use_reentrant=self.reentrant)
        return F.cross_entropy(self.head(x).flatten(0, 1), self.text.flatten())


def write_config(root, **config):
    """`root` is the dump's folder; the file lies beside it."""
    path = root.with_name(f"{root.name}.json")
    path.write_text(json.dumps({"dump_path": str(root), **config}))
    return path


def record(root, work=None, model=None, **config):
    """Records one step, by default the transformer's, and returns its entries."""
    from npuscope.pytorch import PrecisionDebugger

    if work is None:
        model = model or Transformer()
    with PrecisionDebugger(write_config(root, **config), model=model):
        work() if work else model().backward()
    PrecisionDebugger.close()
    return read(root)["data"]


def unit(root, step=0):
    (folder,) = (root / f"step{step}").iterdir()
    return folder


def read(root, name="dump.json", step=0):
    return json.loads((unit(root, step) / name).read_text())


def run_script(folder, source, *arguments, status=0):
    script = folder / "script.py"
    script.write_text(textwrap.dedent(source))
    command = [sys.executable, script, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-4000:]
    return done
