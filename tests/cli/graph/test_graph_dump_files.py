"""Each kind of tensor file, seen through `tensor` and `watch`."""

import struct

import numpy as np
import pytest

from support.graph_dumps import (
    TIMESTAMP,
    dump_data,
    graph_file,
    message,
    real_dump,
    tensor_type,
    to_fractal_nz,
    to_nc1hwc0,
    write,
)
from support.program import answer, corpus, npuscope, synth

STEP = "rank_0/Net/0/0"
IMAGE = np.arange(1, 2 * 3 * 4 * 5 + 1, dtype=np.float32).reshape(2, 3, 4, 5)
MATRIX = np.arange(1, 17 * 19 + 1, dtype=np.float16).reshape(17, 19)
EVERY_TENSOR = "tensor_too_large:max_gt=-1e30"


@pytest.fixture
def exported(tmp_path_factory):
    def export(dump, name, *options, status=0):
        file = tmp_path_factory.mktemp("export") / "tensor.npy"
        npuscope("tensor", dump, name, "-o", file, *options, status=status)
        return np.load(file)

    return export


def hits(dump, rule=EVERY_TENSOR, *options):
    return answer("watch", dump, "--rule", rule, *options, status=1)["hits"]


@pytest.mark.parametrize("name", ["2.0-nan", "2.10-clean", "2.10-long-names"])
def test_real_tensors_come_in_execution_order_with_numpys_values(tmp_path, name):
    dump = real_dump(name, tmp_path)
    found = [hit for hit in hits(dump, EVERY_TENSOR, "--step", 0) if "-op" in hit["name"]]
    order = (dump / "rank_0/execution_order/ms_execution_order_graph_0.csv").read_text().split()[1:]
    assert list(dict.fromkeys(hit["name"] for hit in found)) == order
    files = [file for file in (dump / STEP).glob("*.npy") if not file.name.startswith("Parameter.")]
    if name == "2.10-long-names":
        assert (dump / STEP / "mapping.csv").exists()
    assert {hit["value"] for hit in found} == {float(np.load(file).max()) for file in files}


def test_real_bin_files(tmp_path, exported):
    dump = real_dump("1.2-nan", tmp_path)
    (file,) = dump.glob("Net/iteration_1/body.weight_*")
    assert np.array_equal(
        exported(dump, "body.weight", "--step", 1), np.fromfile(file, np.float32).reshape(4, 4)
    )
    assert exported(dump, "momentum", "--step", 1) == np.float32(0.9)


@pytest.mark.parametrize(
    ("file", "tensor"),
    [
        ("Conv2D.Conv2D-op12.0.0.5.output.1.DefaultFormat.npy", "Conv2D-op12.output.1"),
        ("Conv2D.Default_a-B_Conv2D-op12.0.0..input.2.NCHW.npy", "Default_a-B_Conv2D-op12.input.2"),
        ("Add.Default_Add-op0.3.4.5.output.0.ND.bfloat16.npy", "Default_Add-op0.output.0"),
        ("Add.Default_Add-op0.3.4.5.input.1.npy", "Default_Add-op0.input.1"),
        ("Add.Default_Add-op0.3.4.5.1.2.3.4.output.0.ND.npy", "Default_Add-op0.output.0"),
        ("aclnnAdd_0_Add.Add.3.4.5.output.0.ND.npy", "aclnnAdd_0_Add.output.0"),
        ("Parameter.cells.0.output.1.0.0.5.output.0.DefaultFormat.npy", "cells.0.output.1.output.0"),
    ],
)
def test_every_naming_of_npy_files(tmp_path, file, tensor):
    write(tmp_path / STEP / file, IMAGE)
    assert [(hit["tensor"], hit["value"]) for hit in hits(tmp_path)] == [(tensor, IMAGE.max())]


def test_a_long_npy_header(tmp_path, exported):
    header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1,), }".ljust(70_003) + "\n"
    content = b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header.encode() + struct.pack("<f", 7)
    write(tmp_path / STEP / "Add.Add-op0.0.0.1.output.0.ND.npy", content)
    assert exported(tmp_path, "Add-op0") == [7]


def test_the_latest_file_of_a_tensor_is_used_and_the_others_are_counted(tmp_path):
    for timestamp in (99, 100):
        write(tmp_path / STEP / f"Add.Add-op0.0.0.{timestamp}.output.0.ND.npy", np.float32([timestamp]))
    result = answer("tensor", tmp_path, "Add-op0", status=3)
    assert (result["statistics"]["max"], result["losses"][0]["kind"]) == (100, "repeated_tensor")


@pytest.mark.parametrize("bare", [False, True])
def test_dump_data_in_device_layouts_loses_its_padding(tmp_path, exported, bare):
    content = dump_data(
        "Default/conv-Conv2d/Conv2D-op1",
        inputs=[(to_nc1hwc0(IMAGE), "NC1HWC0", IMAGE.shape), np.int32([7, 8])],
        outputs=[(to_fractal_nz(MATRIX), "FRACTAL_NZ", MATRIX.shape)],
        bare=bare,
    )
    write(tmp_path / STEP / f"Conv2D.Default_conv-Conv2d_Conv2D-op1.2.7.{TIMESTAMP}", content)
    assert np.array_equal(exported(tmp_path, "Conv2D-op1.input.0"), IMAGE)
    assert np.array_equal(exported(tmp_path, "Conv2D-op1.input.1"), [7, 8])
    assert np.array_equal(exported(tmp_path, "Conv2D-op1.output.0"), MATRIX)
    npuscope("watch", tmp_path, "--rule", "13")


def test_the_graph_gives_the_host_shape(tmp_path, exported):
    stored = to_nc1hwc0(IMAGE)
    write(tmp_path / STEP / "Norm.Norm-op1.0.0.1.output.1.NC1HWC0.npy", stored)
    write(tmp_path / STEP / "ReLU.ReLU-op3.0.0.2.input.0.NC1HWC0.npy", stored)
    assert {loss["kind"] for loss in answer("info", tmp_path, status=3)["losses"]} == {"padding_kept"}

    shapeless = message((1, 14), (2, message((1, 11))))
    nodes = [
        ("Default/Norm-op1", [], message((1, 31), (3, message((1, shapeless), (1, shapeless))))),
        ("Default/TupleGetItem-op2", ["1", "cst1"], tensor_type(IMAGE.shape)),
        ("Default/ReLU-op3", ["2"], tensor_type(IMAGE.shape)),
    ]
    write(
        tmp_path / "rank_0/graphs/ms_output_trace_code_graph_0.pb",
        graph_file(*nodes, constants=[("cst1", 1)]),
    )
    assert np.array_equal(exported(tmp_path, "Norm-op1.output.1"), IMAGE)
    assert np.array_equal(exported(tmp_path, "ReLU-op3.input.0"), IMAGE)


def test_bin_files_in_a_device_layout(tmp_path, exported):
    device = tmp_path / "Net/device_0"
    name = "Default--my_output_0--MatMul-op1_output_0_shape_2_2_16_16_Float16_FRACTAL_NZ.bin"
    write(device / "iteration_1" / name, to_fractal_nz(MATRIX).tobytes())
    graph = graph_file(("Default/my_output_0/MatMul-op1", [], tensor_type(MATRIX.shape)))
    write(device / "graphs/ms_output_trace_code_graph_0.pb", graph)
    assert np.array_equal(exported(tmp_path, "MatMul-op1"), MATRIX)


def test_a_cut_dump_data_file_keeps_its_whole_tensors(tmp_path, exported):
    content = dump_data("Default/Add-op0", inputs=[IMAGE], outputs=[IMAGE])
    file = write(tmp_path / STEP / f"Add.Default_Add-op0.2.7.{TIMESTAMP}", content[:-1])
    assert np.array_equal(exported(tmp_path, "Add-op0.input.0", status=3), IMAGE)
    for length in (0, 5, 8, 20, len(content) - IMAGE.nbytes - 1):
        file.write_bytes(content[:length])
        result = answer("info", tmp_path, status=3)
        assert (result["devices"][0]["tensors"], result["losses"][0]["kind"]) == (0, "cut_tensor")


def old_overflow_record(task, stream):
    payload = bytearray(2048)
    struct.pack_into("<3Q", payload, 256, 1, stream, task)
    struct.pack_into("<Q", payload, 1040, 0x100)
    return payload


def new_overflow_record(task, stream):
    return struct.pack("<6I11Q", 0x5A5A5A5A, 0, 1, 1, 0, 88, 1, stream, task, *[0] * 7, 0x100)


@pytest.mark.parametrize("folder", [STEP, "rank_0/debug_files/0"])
@pytest.mark.parametrize("record", [old_overflow_record, new_overflow_record])
def test_an_overflow_record_names_its_operator(tmp_path, record, folder):
    for task in (2, 3):
        write(
            tmp_path / STEP / f"Cast.Default_Cast-op{task}.{task}.7.{TIMESTAMP + task}",
            dump_data(f"Default/Cast-op{task}", outputs=[IMAGE]),
        )
    payload = np.frombuffer(record(task=3, stream=7), np.uint8)
    write(tmp_path / folder / f"Opdebug.Node_OpDebug.0.25.{TIMESTAMP}", dump_data("", outputs=[payload]))
    (hit,) = hits(tmp_path, "operator_overflow")
    assert hit["name"] == "Default/Cast-op3"
    assert "narrowing to float16" in hit["reason"]


def test_an_overflow_without_its_operator_still_counts(tmp_path):
    write(tmp_path / STEP / f"Opdebug.Node_OpDebug.4.9.{TIMESTAMP}.output.0.json", "{}")
    assert [hit["name"] for hit in hits(tmp_path, "operator_overflow")] == [f"Opdebug.4.9.{TIMESTAMP}"]


def test_real_statistics_alone():
    folder = corpus("graph-dump/statistic-2024")
    found = hits(folder / "statistic.csv")
    assert len(found) == 15
    assert [(hit["name"], hit["value"]) for hit in found if hit["io"] == "output"] == [
        (f"Default_{op}-op0", value)
        for op, value in {"Sub": 2, "Add": 4, "Cast": 1, "Div": 0.5, "Mul": 2}.items()
    ]
    recent = answer("tensor", corpus("graph-dump/statistic-2026"), "split-op0.output.0")
    assert (recent["dtype"], recent["shape"], recent["statistics"]["max"]) == (
        "bfloat16",
        [1536, 16384],
        0.00352478,
    )


OLD_STATISTICS = """\
Op Type,Op Name,Task ID,Stream ID,Timestamp,IO,Slot,Data Size,Data Type,Shape,Max Value,Min Value,Avg Value,\
Count,Negative Zero Count,Positive Zero Count,NaN Count,Negative Inf Count,Positive Inf Count,Zero Count
Add,Add-op1,0,0,1,output,0,80000,float32,"(20000)",5,1,3,20000,0,20000,0,0,0,0
Exp,Exp-op2,0,0,2,output,0,8,float32,"(2)",5,5,5,2,0,1,0,0,1,0
Log,Log-op3,0,0,3,output,0,8,float32,"(2)",null,null,null,2,0,0,2,0,0,0
Mul,Mul-op4,0,0,4,outp"""


def test_old_statistics_count_what_is_not_finite_and_have_a_wrong_mean(tmp_path):
    write(tmp_path / STEP / "statistic.csv", OLD_STATISTICS)
    result = answer("watch", tmp_path, "--rule", "13", status=1)
    assert [hit["name"] for hit in result["hits"]] == ["Exp-op2", "Log-op3"]
    assert [loss["count"] for loss in result["losses"]] == [1]
    assert answer("tensor", tmp_path, "Add-op1", status=3)["statistics"]["mean"] == 3
    write(tmp_path / "rank_0/.dump_metadata/config.json", '{"ms_version": "2.2.14"}')
    assert answer("tensor", tmp_path, "Add-op1", status=3)["statistics"].get("mean") is None


def test_a_file_is_preferred_to_its_row_unless_it_is_damaged(tmp_path):
    write(tmp_path / STEP / "statistic.csv", "\n".join(OLD_STATISTICS.splitlines()[:2]))
    file = write(tmp_path / STEP / "Add.Add-op1.0.0.1.output.0.ND.npy", np.float32([5.000001]))
    assert [hit["value"] for hit in hits(tmp_path)] == [float(np.float32(5.000001))]
    file.write_bytes(b"")
    assert [hit["value"] for hit in hits(tmp_path)] == [5]


def test_info_counts_and_loses_what_reading_a_large_step_does(tmp_path):
    synth("graph-dump", "-o", tmp_path, "--nodes", 600, "--steps", 1, "--elements", 8)
    files = sorted(tmp_path.rglob("*.npy"))
    for file in files[::300]:
        file.write_bytes(file.read_bytes()[:-4])
    info = answer("info", tmp_path, status=3)
    assert info["devices"][0]["tensors"] == len(files) - len(files[::300])
    assert [loss["file"] for loss in info["losses"]] == [str(file) for file in files[::300]]
    watched = answer("watch", tmp_path, "--rule", "tensor_overflow", status=3)
    assert [loss for loss in watched["losses"] if loss["kind"] == "cut_tensor"] == info["losses"]
