import json
import resource
import shutil
import struct

import pytest

from support.captures import export, exported_ops, make_capture, slices
from support.program import answer, npuscope, read_csv


@pytest.fixture
def capture(tmp_path):
    make_capture(tmp_path / "capture", "--layers", 1, "--tp", 2)
    return tmp_path / "capture"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "arguments",
    [
        ["--tp", 2, "--streams", 3, "--host-threads", 4, "--first-task-id", 65500],
        ["--devices", "2,10", "--level", 0, "--metrics", "none"],
        ["--chip", 15, "--streams", 2, "--first-task-id", 65500, "--tp", 2],
        ["--chip", 0, "--first-task-id", 65500],
        ["--graph", "--steps", 3, "--tp", 2],
        ["--unmatched-period", 7, "--distinct-names"],
        ["--slice-bytes", 5001, "--tp", 2],
    ],
    ids=str,
)
def test_every_operator_has_its_exact_time(arguments, tmp_path):
    truth = make_capture(tmp_path / "in", "--layers", 1, *arguments)
    export(tmp_path / "in", tmp_path / "out")
    assert exported_ops(tmp_path / "out") == truth


def test_bytes_do_not_depend_on_the_thread_count(tmp_path):
    make_capture(
        tmp_path / "in", "--steps", 12, "--tp", 2, "--devices", "0,1", "--streams", 5, "--host-threads", 3
    )
    for threads in (1, 7):
        export(tmp_path / "in", tmp_path / f"out{threads}", "--threads", threads)
    assert contents(tmp_path / "out1") == contents(tmp_path / "out7")


def test_json_holds_the_same_rows(capture, tmp_path):
    export(capture, tmp_path / "csv")
    export(capture, tmp_path / "json", "--format", "JSON", "--tables", "op_summary")
    (path,) = (tmp_path / "json").iterdir()
    rows = json.loads(path.read_text(), parse_float=str)
    expected = read_csv(tmp_path / "csv/op_summary.csv")
    assert [row["Task Start Time(us)"] for row in rows] == [
        row["Task Start Time(us)"].strip() for row in expected
    ]
    assert rows[0]["Input Shapes"] == expected[0]["Input Shapes"].strip('"')
    assert list(rows[0]) == list(expected[0])


def test_unknown_table_lists_the_choices(capture, tmp_path):
    assert "task_time" in npuscope("export", capture, "-o", tmp_path, "--tables", "ops", status=2).stderr


def test_hostile_names_stay_one_cell_of_text(capture, tmp_path):
    (dictionary,) = slices(capture, "hash_dic")
    text = dictionary.read_text().replace(":aclnnAdd_Add\n", ':gemm<half, 2, "nz">\n')
    dictionary.write_text(text.replace(":aclnnCast_Cast\n", ":=HYPERLINK(A1) and a long tail\n"))
    export(capture, tmp_path / "out")
    names = {row["Op Name"] for row in read_csv(tmp_path / "out/op_summary.csv")}
    assert {'gemm<half, 2, "nz">', "'=HYPERLINK(A1) and a long tail"} <= names


def test_dynamic_and_empty_dimensions(capture, tmp_path):
    (tensors,) = slices(capture, "tensor_info")
    data = bytearray(tensors.read_bytes())
    struct.pack_into("<3i", data, 48, -1, 0, 8)
    tensors.write_bytes(data)
    export(capture, tmp_path / "out")
    assert read_csv(tmp_path / "out/op_summary.csv")[0]["Input Shapes"].startswith('"-1,0,8')


def test_dpu_tasks(tmp_path):
    make_capture(tmp_path / "in", "--chip", 15, "--ops", 5, "--dpu-tasks", 2)
    export(tmp_path / "in", tmp_path / "out")
    rows = read_csv(tmp_path / "out/dpu_task.csv")
    assert [(row["Op Name"], row["Task Type"], row["Task Duration(us)"]) for row in rows] == [
        ("dpu_kernel_0", "UNKNOWN", "10.000"),
        ("dpu_kernel_1", "AI_CPU", "10.000"),
    ]
    assert len(read_csv(tmp_path / "out/task_time.csv")) == 5


def test_iterations_divide_a_graph_model(tmp_path):
    truth = make_capture(tmp_path / "in", "--graph", "--steps", 3, "--layers", 1, "--tp", 2)
    parts = []
    for iteration in (1, 2, 3):
        export(tmp_path / "in", tmp_path / "out", "--model-id", 1, "--iteration-id", iteration)
        parts += exported_ops(tmp_path / "out")
        rows = read_csv(tmp_path / "out/op_summary.csv")
        assert {(row["Model Name"], row["Infer ID"]) for row in rows} == {
            ("made_up_transformer", str(iteration))
        }
    assert parts == truth
    refusal = npuscope("export", tmp_path / "in", "-o", tmp_path / "out", "--model-id", 2, status=2)
    assert "model 1 has iterations 1 to 3" in refusal.stderr


def test_any_readable_path_and_leftovers(capture, tmp_path):
    export(capture, tmp_path / "plain")
    moved = capture.rename(tmp_path / "性能 数据+1")
    (moved / "host/sqlite").mkdir()
    (moved / "host/data/all_file.complete").touch()
    (moved / "host/data/aging.api_event.data.slice_0.complete").touch()
    shutil.copytree(tmp_path / "plain", moved / "mindstudio_profiler_output")
    (moved / "mindstudio_profiler_output/op_summary.csv").write_text("stale\n")
    (tmp_path / "link").symlink_to(moved)
    before = contents(moved)
    for number, path in enumerate(
        [moved, tmp_path / "link", moved / "device_0", slices(moved, "stars_soc")[0]]
    ):
        export(path, tmp_path / f"输出 {number}")
        assert contents(tmp_path / f"输出 {number}") == contents(tmp_path / "plain")
    assert contents(moved) == before


def test_ranks_get_a_folder_each_and_a_broken_one_stops_no_other(capture, tmp_path):
    for name in "abc":
        shutil.copytree(capture, tmp_path / "job" / name)
    for info in (tmp_path / "job/b").glob("*/info.json*"):
        info.unlink()
    result = export(tmp_path / "job", tmp_path / "out", status=3)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["rank_0", "rank_2"]
    assert [loss["kind"] for loss in result["losses"]] == ["broken_rank"]


def test_a_table_from_an_earlier_export_cannot_pass_for_this_one(capture, tmp_path):
    export(capture, tmp_path / "out")
    make_capture(tmp_path / "quiet", "--ops", 5)
    export(tmp_path / "quiet", tmp_path / "out")
    assert read_csv(tmp_path / "out/communication_statistic.csv") == []


def test_a_full_disk_leaves_the_earlier_output_whole(capture, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/api_statistic.csv").write_text("earlier\n")
    before = contents(tmp_path / "out")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    failure = npuscope("export", capture, "-o", tmp_path / "out", status=2, preexec_fn=limit_file_size)
    assert "cannot write" in failure.stderr
    assert contents(tmp_path / "out") == before


def test_what_is_no_capture_is_refused_with_the_cause(capture, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "is no capture" in npuscope(tmp_path / "empty", status=2).stderr
    for info in capture.glob("*/info.json*"):
        info.write_text(info.read_text().replace('"platform_version":"5"', '"platform_version":"99"'))
    assert "platform_version 99" in npuscope("export", capture, "-o", tmp_path / "out", status=2).stderr
    assert not (tmp_path / "out").exists()


def test_info_and_summary(tmp_path):
    truth = make_capture(tmp_path / "in", "--layers", 1, "--tp", 2)
    (tmp_path / "in/device_0/data/new_kind.data.0.slice_0").write_bytes(b"1234")
    info = answer("info", tmp_path / "in")
    assert (info["kind"], info["ranks"][0]["ops"], info["ranks"][0]["whole"]) == ("capture", len(truth), True)
    assert [path.rpartition("/")[2] for path in info["unread_files"]] == ["new_kind.data.0.slice_0"]

    summary = answer(tmp_path / "in")
    (device,) = summary["devices"]
    parts = device["computing_ms"] + device["exposed_ms"] + device["free_ms"]
    assert parts == pytest.approx(device["span_ms"], abs=0.002)
    communication = sum(duration for _, name, _, duration in truth if name.startswith("hcom")) / 1e6
    assert device["exposed_ms"] == pytest.approx(communication, abs=0.001)
    assert sum(row["count"] for row in summary["top_ops"]) == len(truth)
