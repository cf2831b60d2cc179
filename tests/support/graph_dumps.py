"""Unpacks the real MindSpore dumps, and writes the files that only an Ascend device can."""

import struct
import tarfile

import numpy as np

from support.program import ROOT

REAL_DUMPS = ROOT / "tests/data/graph_dumps"
TIMESTAMP = 1_700_000_000_000_000
DUMP_DATA_DTYPES = {"float32": 1, "float16": 2, "uint8": 4, "int32": 7}
DUMP_DATA_FORMATS = {"NCHW": 0, "ND": 2, "NC1HWC0": 3, "FRACTAL_Z": 4, "FRACTAL_ZZ": 28, "FRACTAL_NZ": 29}


def real_dump(name, folder):
    """A copy of one of the dumps that README.md in REAL_DUMPS lists."""
    with tarfile.open(REAL_DUMPS / f"{name}.tar.xz") as archive:
        archive.extractall(folder / name, filter="data")
    return folder / name


def line_of(code):
    """Where the real dumps' script has this code, as "make_dump.py:12"."""
    lines = (REAL_DUMPS / "make_dump.py").read_text().splitlines()
    return next(f"make_dump.py:{number}" for number, line in enumerate(lines, 1) if code in line)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        np.save(path, content)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Protobuf from (number, value) pairs. A value is an int, text or bytes."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            content = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(content)) + content
    return encoded


def dump_data(op_name, inputs=(), outputs=(), bare=False):
    """A DumpData file. A tensor is an array, or (array in device layout, format, host shape)."""

    def shape(sizes):
        return message((1, b"".join(map(varint, sizes))))

    def describe(tensor, data_field):
        array, layout, host_shape = tensor if isinstance(tensor, tuple) else (tensor, "ND", ())
        content = (data_field, array.tobytes()) if bare else (data_field + 1, array.nbytes)
        fields = [(1, DUMP_DATA_DTYPES[array.dtype.name]), (2, DUMP_DATA_FORMATS[layout])]
        return message(*fields, (3, shape(array.shape)), content, (data_field + 2, shape(host_shape)))

    parts = [(3, describe(tensor, 5)) for tensor in outputs] + [(4, describe(tensor, 4)) for tensor in inputs]
    if bare:
        return message((1, "1.0"), *parts)
    header = message((1, "2.0"), *parts, (6, op_name))
    arrays = [tensor[0] if isinstance(tensor, tuple) else tensor for tensor in (*inputs, *outputs)]
    return struct.pack("<Q", len(header)) + header + b"".join(array.tobytes() for array in arrays)


def tensor_type(shape):
    """A graph's type of a float32 tensor."""
    dimensions = message(*((1, message((1, size))) for size in shape))
    return message((1, 14), (2, message((1, 11), (2, dimensions))))


def graph_file(*nodes, constants=()):
    """A node is (full name, input keys, type of its output[, stack]); its key is its position from 1."""
    fields = []
    for key, (name, inputs, output, *stack) in enumerate(nodes, 1):
        scope, _, last = name.rpartition("/")
        edges = [(1, message((1, source))) for source in inputs]
        rest = [
            (2, str(key)),
            (3, last.split("-op")[0]),
            (4, scope),
            (6, output),
            (8, name),
            (9, "".join(stack)),
        ]
        fields.append((1, message(*edges, *rest)))
    fields.append((2, "kernel_graph_0"))
    fields += [(5, message((1, key), (2, message((1, 5), (3, value))))) for key, value in constants]
    return message((1, 1), (4, message(*fields)))


def to_nc1hwc0(array, padding=np.nan):
    n, c, h, w = array.shape
    padded = np.pad(array, [(0, 0), (0, -c % 16), (0, 0), (0, 0)], constant_values=padding)
    return np.ascontiguousarray(padded.reshape(n, -1, 16, h, w).transpose(0, 1, 3, 4, 2))


def to_fractal_nz(matrix, padding=np.nan):
    padded = np.pad(matrix, [(0, -size % 16) for size in matrix.shape], constant_values=padding)
    rows, columns = padded.shape
    return np.ascontiguousarray(padded.reshape(rows // 16, 16, columns // 16, 16).transpose(2, 0, 1, 3))
