"""Records what a PyTorch run computes, in msprobe's format. docs/collector.md is the manual."""

from npuscope.pytorch.debugger import PrecisionDebugger
from npuscope.pytorch.seeding import seed_all
from npuscope.vendor import compare, compare_distributed

module_dump = PrecisionDebugger.module_dump
module_dump_end = PrecisionDebugger.module_dump_end

__all__ = [
    "PrecisionDebugger",
    "compare",
    "compare_distributed",
    "module_dump",
    "module_dump_end",
    "seed_all",
]
