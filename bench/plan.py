"""Times the full search of `npuscope plan` for a 100-layer model with experts.

No peer runs without a cluster: MindSpeed's search starts by launching trial jobs.
"""

import json
import subprocess
import tempfile
from pathlib import Path

from timing import NPUSCOPE, SYNTH, time_median

CONFIG = {
    "num_hidden_layers": 100,
    "hidden_size": 7168,
    "num_attention_heads": 64,
    "num_key_value_heads": 8,
    "intermediate_size": 18432,
    "moe_intermediate_size": 2048,
    "n_routed_experts": 256,
    "n_shared_experts": 1,
    "num_experts_per_tok": 8,
    "first_k_dense_replace": 3,
    "vocab_size": 129280,
    "tie_word_embeddings": False,
}
PROFILED = "--layers 100 --experts 64 --dense-layers 4 --hidden 4096 --heads 32 --tp 2 --pp 4 --memory"
# Devices, global batch and sequence. 3,840 has many more divisors than 4,096.
CLUSTERS = [(4096, 8192, 4096), (4096, 16384, 32768), (3840, 15360, 32768), (40960, 163840, 32768)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        config, profiles = Path(folder) / "config.json", Path(folder) / "profiles"
        config.write_text(json.dumps(CONFIG))
        subprocess.run(
            [SYNTH, "training", profiles, *PROFILED.split()], check=True, stdout=subprocess.DEVNULL
        )
        for path in (config, profiles):
            for devices, batch, sequence in CLUSTERS:
                flags = f"--devices {devices} --global-batch {batch} --sequence {sequence} --memory-gb 64"
                command = [str(NPUSCOPE), "plan", str(path), *flags.split(), "--json"]
                tried = json.loads(subprocess.run(command, capture_output=True).stdout)["layouts_tried"]
                print(f"{path.name:12} {flags:72} {tried:8,} layouts", time_median(command, 3, (0, 1)))


if __name__ == "__main__":
    main()
