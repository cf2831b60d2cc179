"""Runs torch_npu's offline parse on a folder, without torch, CANN or an NPU.

    python3 run_torch_npu.py FOLDER_ascend_pt text|db

NPUSCOPE_TORCH_NPU is the torch_npu folder of its source, and NPUSCOPE_MSPROF is msprof.py.
"""

import importlib
import os
import shlex
import sys
import tempfile
import types
from pathlib import Path
from unittest.mock import MagicMock

# CANN's msprof program only passes these options on to msprof.py.
LAUNCHER = """#!/bin/sh
for word; do case $word in --output=*) folder=${{word#--output=}};; esac; done
run() {{ {msprof} "$@" -dir "$folder"; }}
case "$*" in
--help) echo --type;;
--export=on\\ --type=db*) run export db;;
--export=on*) run export timeline && run export summary;;
--analyze=on\\ --type=db*) run analyze --rule communication,communication_matrix --type db;;
--analyze=on*) run analyze --rule communication,communication_matrix;;
esac
"""
ABSENT = ["torch", "torch._C", "torch.profiler._utils", "torch_npu._init.common.warning_utils"]


def add_module(name, **members):
    sys.modules[name] = types.ModuleType(name)
    vars(sys.modules[name]).update(members)


def import_parser(source):
    """The packages' own __init__ files, which load the NPU's libraries, are passed over."""
    for name in ("", "utils", "profiler"):
        add_module(f"torch_npu.{name}".rstrip("."), __path__=[str(source / name)])
    sys.modules.update({name: MagicMock() for name in ABSENT})
    add_module("torch_npu._C._profiler", _get_host_uid=int)
    add_module("torch_npu.utils._error_code", ErrCode=MagicMock(), prof_error=str, pta_error=str)
    return importlib.import_module("torch_npu.profiler.analysis._npu_profiler").NpuProfiler


def install_msprof(script, root):
    launcher = root / "tools/profiler/bin/msprof"
    launcher.parent.mkdir(parents=True)
    launcher.write_text(LAUNCHER.format(msprof=shlex.join([sys.executable, str(script)])))
    launcher.chmod(0o750)
    (root / "tools/profiler/profiler_tool").symlink_to(script.parents[2])
    os.environ["PATH"] = f"{launcher.parent}{os.pathsep}{os.environ['PATH']}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        install_msprof(Path(os.environ["NPUSCOPE_MSPROF"]).resolve(), Path(root))
        import_parser(Path(os.environ["NPUSCOPE_TORCH_NPU"])).analyse(sys.argv[1], export_type=[sys.argv[2]])
