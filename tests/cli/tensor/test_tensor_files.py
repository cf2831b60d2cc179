""".npy and .pt files, sound and damaged."""

import io
import pickle
import random
import struct
import zipfile

import numpy as np
import pytest

from support.program import answer, npuscope

CUBE = np.arange(-30, 30).reshape(3, 4, 5)


def exported(path):
    output = path.with_name("exported.npy")
    npuscope("tensor", path, "-o", output)
    return np.load(output)


def refusal(path, content):
    path.write_bytes(content)
    message = npuscope("tensor", path, status=2).stderr
    assert path.name in message
    return message


@pytest.mark.parametrize(
    "code", ["?", "i1", "u1", "<i2", ">u2", ">i4", "u4", ">i8", "u8", ">f2", "f4", ">f8", ">c8", "c16"]
)
@pytest.mark.parametrize("order", "CF")
def test_npy_in_any_type_and_order(tmp_path, code, order):
    values = (CUBE * (1 + 2j if "c" in code else 1)).astype(code, order=order)
    np.save(tmp_path / "t.npy", values)
    np.testing.assert_array_equal(exported(tmp_path / "t.npy"), values)
    wide = abs(values.astype(complex)) if "c" in code else values.astype(float)
    assert answer("tensor", tmp_path / "t.npy")["statistics"]["mean"] == pytest.approx(wide.mean())


@pytest.mark.parametrize("values", [np.float32(2), np.zeros((0, 3)), np.arange(3e6).reshape(3, -1).T])
def test_npy_of_any_size_and_version(tmp_path, values):
    with (tmp_path / "t.npy").open("wb") as file:
        np.lib.format.write_array(file, np.asarray(values), version=(2, 0))
    np.testing.assert_array_equal(exported(tmp_path / "t.npy"), values, strict=True)


def npy(shape, code="<f4", data=b"\0" * 8):
    header = f"{{'descr': '{code}', 'fortran_order': False, 'shape': {shape}}}".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data


def test_mindspores_bfloat16_is_exported_as_float32(tmp_path):
    (tmp_path / "t.npy").write_bytes(npy("(2,)", "<T2", b"\x80\x3f\x80\xff"))
    np.testing.assert_array_equal(exported(tmp_path / "t.npy"), np.float32([1, -np.inf]), strict=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"hello", "neither"),
        (npy("(2,)")[:20], "cut short"),
        (b"\x93NUMPY\2\0\xff\xff\xff\xff", "impossible length"),
        (npy("(3,)"), "needs 12"),
        (npy("(1,)"), "needs 4"),
        (npy("(-2,)"), "impossible shape"),
        (npy((2**62, 2**62)), "impossible shape"),
        (npy((1,) * 5000), "5000 axes"),
        (npy("(" * 5000 + ")" * 5000), "does not describe"),
        (npy("(1,)", "|O"), "not a known type"),
    ],
    ids=range(11),
)
def test_a_bad_npy_is_refused(tmp_path, content, message):
    assert message in refusal(tmp_path / "t.npy", content)


def data(value):
    """The opcodes that push a plain value."""
    return pickle.dumps(value, 2)[2:-1]


def tensor_call(storage_class, offset, shape, strides, dtype=b""):
    storage = (
        b"(" + data("storage") + b"ctorch\n" + storage_class + b"\n" + data("0") + data("npu:0") + b"K\0tQ"
    )
    hooks = b"ccollections\nOrderedDict\n)R"
    arguments = storage + data(offset) + data(shape) + data(strides) + data(False) + hooks + dtype
    return b"ctorch._utils\n_rebuild_tensor_v" + (b"3" if dtype else b"2") + b"\n(" + arguments + b"tR"


def pt(call, storage, compression=zipfile.ZIP_STORED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compression) as archive:
        archive.writestr("any/data.pkl", b"\x80\2" + call + b".")
        archive.writestr("any/data/0", storage)
    return content.getvalue()


STORAGE = np.arange(12, dtype=np.float32).tobytes()
VIEW = tensor_call(b"FloatStorage", 1, (2, 2, 3), (0, 1, 4))


@pytest.mark.parametrize("is_zip64", [False, True])
def test_a_parameter_that_is_a_view(tmp_path, monkeypatch, is_zip64):
    if is_zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 8)
    (tmp_path / "t.pt").write_bytes(
        pt(b"ctorch._utils\n_rebuild_parameter\n" + VIEW + b"\x88}\x87R", STORAGE)
    )
    assert exported(tmp_path / "t.pt").tolist() == [[[1, 5, 9], [2, 6, 10]]] * 2


def test_float8_in_an_untyped_storage(tmp_path):
    call = tensor_call(b"UntypedStorage", 1, (2,), (1,), b"ctorch\nfloat8_e4m3fn\n")
    (tmp_path / "t.pt").write_bytes(pt(call, b"\0\x38\xfe"))
    assert exported(tmp_path / "t.pt").tolist() == [1, -448]


def test_nothing_in_a_pickle_is_run(tmp_path):
    call = b"cos\nmkdir\n" + data((str(tmp_path / "made"),)) + b"R"
    assert "other than one dense tensor" in refusal(tmp_path / "t.pt", pt(call, STORAGE))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pt(VIEW, STORAGE)[:-30], "cut short"),
        (pt(VIEW, STORAGE[:40]), "too few"),
        (pt(VIEW, STORAGE, zipfile.ZIP_DEFLATED), "compressed"),
        (pt(tensor_call(b"FloatStorage", 0, (2**40,), (0,)), STORAGE), "too few"),
        (pt(tensor_call(b"FloatStorage", 5, (2,), (-1,)), STORAGE), "too few"),
        (pt(tensor_call(b"FloatStorage", 0, (2, 2), (1,)), STORAGE), "one stride"),
        (pt(tensor_call(b"FloatStorage", 0, ("2",), (1,)), STORAGE), "not integers"),
        (pt(b")" + b"\x85" * 60_000, STORAGE), "other than one dense tensor"),
        (pt(b")" + b"\x85" * 1_000_000, STORAGE), "more than a tensor"),
        (pt(b"X\xff\xff\xff\x7f", STORAGE), "damaged"),
    ],
    ids=range(10),
)
def test_a_bad_pt_is_refused(tmp_path, content, message):
    assert message in refusal(tmp_path / "t.pt", content)


@pytest.mark.parametrize("sound", [pt(VIEW, STORAGE), npy("(2, 1)")], ids=["pt", "npy"])
def test_damaged_bytes_never_crash(tmp_path, sound):
    chance = random.Random(0)
    for _ in range(60):
        content = bytearray(sound)
        for _ in range(2):
            content[chance.randrange(len(content))] = chance.choice([0, 0xFF, chance.randrange(256)])
        (tmp_path / "t").write_bytes(content)
        npuscope("tensor", tmp_path / "t", status=(0, 2))
