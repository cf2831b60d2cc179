"""Trains a small network on the CPU with MindSpore, which dumps every kernel's tensors.

usage: python make_dump.py OUTPUT [--network dense] [--steps 3] [--fault nan]

OUTPUT is an absolute path without a dot, as MindSpore demands. README.md lists the dumps kept here.
"""

import argparse
import json
import os
import tempfile

import numpy as np

FAULTY_STEP = 1


def parse_arguments():
    parser = argparse.ArgumentParser()
    parser.add_argument("output")
    parser.add_argument("--network", choices=["dense", "conv", "nested", "branch"], default="dense")
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--width", type=int, default=4)
    parser.add_argument("--fault", choices=["nan", "scale"], help=f"strikes in step {FAULTY_STEP}")
    parser.add_argument("--outputs-only", action="store_true")
    parser.add_argument("--forward-only", action="store_true")
    parser.add_argument("--old-settings", action="store_true", help="for MindSpore before 1.3")
    return parser.parse_args()


def dump_settings(arguments):
    return {
        "common_dump_settings": {
            "dump_mode": 0,
            "path": arguments.output,
            "net_name": "Net",
            "iteration": 0 if arguments.old_settings else "all",
            "input_output": 2 if arguments.outputs_only else 0,
            "kernels": [],
            "support_device": list(range(8)),
            "op_debug_mode": 0,
        },
        "e2e_dump_settings": {"enable": True, "trans_flag": True},
    }


def train(arguments):
    # MindSpore reads the dump settings as it loads.
    import mindspore as ms
    from mindspore import nn, ops

    ms.context.set_context(mode=ms.context.GRAPH_MODE, device_target="CPU")
    random = np.random.RandomState(0)
    width = arguments.width

    def values(*shape):
        return ms.Tensor(random.uniform(-0.5, 0.5, shape).astype(np.float32))

    def dense(inputs, outputs):
        return nn.Dense(inputs, outputs, weight_init=values(outputs, inputs), bias_init=values(outputs))

    class Wrapper(nn.Cell):
        def __init__(self, inner):
            super().__init__()
            self.a_cell_with_a_deliberately_long_attribute_name = inner

        def construct(self, x):
            return self.a_cell_with_a_deliberately_long_attribute_name(x)

    class Features(nn.Cell):
        def __init__(self):
            super().__init__()
            self.conv = nn.Conv2d(1, 3, 3, weight_init=values(3, 1, 3, 3))
            self.norm = nn.BatchNorm2d(3)
            self.tanh = nn.Tanh()
            self.pool = nn.MaxPool2d(2, 2)
            self.flatten = nn.Flatten()
            self.fc = dense(3 * width * width // 4, width)

        def construct(self, x):
            return self.fc(self.flatten(self.pool(self.tanh(self.norm(self.conv(x))))))

    class Net(nn.Cell):
        def __init__(self):
            super().__init__()
            self.branches = arguments.network == "branch"
            body = Features() if arguments.network == "conv" else dense(width, width)
            for _ in range(4 if arguments.network == "nested" else 0):
                body = Wrapper(body)
            self.body = body
            self.relu = nn.ReLU()
            self.log = ops.Log()
            self.head = dense(width, 1)

        def construct(self, x, shift):
            hidden = self.relu(self.body(x))
            if self.branches and hidden.sum() > shift:
                hidden = hidden * hidden
            hidden = self.log(hidden + shift)  # a negative shift makes NaN here
            return self.head(hidden).mean()

    step = Net()
    if not arguments.forward_only:
        step = nn.TrainOneStepCell(step, nn.Momentum(step.trainable_params(), 0.01, 0.9))
    step.set_train()
    for index in range(arguments.steps):
        fault = arguments.fault if index == FAULTY_STEP else None
        shift = {None: 1.0, "nan": -1.0, "scale": 1.5}[fault]
        batch = values(2, 1, width, width) if arguments.network == "conv" else values(2, width)
        print(step(batch, ms.Tensor(np.float32([shift]))))


def main():
    arguments = parse_arguments()
    with tempfile.NamedTemporaryFile("w", suffix=".json") as settings:
        json.dump(dump_settings(arguments), settings)
        settings.flush()
        os.environ["MINDSPORE_DUMP_CONFIG"] = settings.name
        train(arguments)


if __name__ == "__main__":
    main()
