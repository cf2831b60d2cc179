"""Each exported form of a profile gives the same operators, also after an editor had it."""

import csv
import gzip
import io
import json
import re
import shutil

import pytest

from tests.support.program import answer, corpus, npuscope, read_csv, synth


def ops(path, out, status=0):
    """The rows that `export` writes, and the kinds of loss."""
    result = answer("export", path, "-o", out, "--tables", "op_summary", status=status)
    return read_csv(out / "op_summary.csv"), [loss["kind"] for loss in result["losses"]]


def pick(rows, *columns):
    return [[row[column].strip() for column in columns] for row in rows]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    synth("training", folder, "--layers", 2)
    (path,) = folder.rglob("kernel_details.csv")
    text = path.read_text()
    (folder / "lone.csv").write_text(text)
    return text, ops(folder / "lone.csv", folder / "out")[0]


def resaved(text, delimiter=",", cell=str, **options):
    out = io.StringIO()
    rows = ([cell(value) for value in row] for row in csv.reader(io.StringIO(text)))
    csv.writer(out, delimiter=delimiter, **options).writerows(rows)
    return out.getvalue()


def with_comma(cell):
    return cell.replace(".", ",") if re.fullmatch(r"\d+\.\d+", cell) else cell


EDITS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "semicolons and decimal commas": lambda text: resaved(text, ";", with_comma),
    "tabs": lambda text: resaved(text, "\t"),
    "all quoted": lambda text: resaved(text, quoting=csv.QUOTE_ALL),
    "upper case": lambda text: text.split("\n", 1)[0].upper() + "\n" + text.split("\n", 1)[1],
    "words in the header": lambda text: (
        text.split("\n", 1)[0].replace("_", " ") + "\n" + text.split("\n", 1)[1]
    ),
    "blank rows": lambda text: text.replace("\n", "\n\n,,,\n", 5),
    "title": lambda text: "Kernels, step 1\n\n" + text,
    "no last line end": lambda text: text.rstrip("\n"),
    "reversed columns": lambda text: "".join(
        resaved(",".join('"' + cell.replace('"', '""') + '"' for cell in reversed(row)))
        for row in csv.reader(io.StringIO(text))
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_edited_file_gives_the_same_rows(clean, edit, tmp_path):
    (tmp_path / "k.csv").write_bytes(EDITS[edit](clean[0]).encode())
    assert ops(tmp_path / "k.csv", tmp_path / "out") == (clean[1], [])


def test_utf16_gives_the_same_rows(clean, tmp_path):
    (tmp_path / "k.txt").write_text(clean[0], encoding="utf-16")
    assert ops(tmp_path / "k.txt", tmp_path / "out") == (clean[1], [])


@pytest.mark.parametrize("spell", [lambda us: f"{float(us):.5E}", lambda us: us[:15] + "0"])
def test_destroyed_timestamps_are_reported(clean, spell, tmp_path):
    (tmp_path / "k.csv").write_text(re.sub(r"(\d{16}\.\d{3})\t", lambda match: spell(match[1]), clean[0]))
    rows, losses = ops(tmp_path / "k.csv", tmp_path / "out", status=3)
    assert losses == ["rounded_timestamps"]
    assert pick(rows, "Op Name", "Task Duration(us)") == pick(clean[1], "Op Name", "Task Duration(us)")


def test_a_row_cut_inside_quotes_costs_only_itself(clean, tmp_path):
    lines = clean[0].split("\n")
    broken = next(index for index, line in enumerate(lines) if '"""' in line)
    lines[broken] = lines[broken][: lines[broken].index('"""') + 4]
    (tmp_path / "k.csv").write_text("\n".join(lines)[:-20])
    rows, losses = ops(tmp_path / "k.csv", tmp_path / "out", status=3)
    assert (len(rows), losses) == (len(clean[1]) - 2, ["malformed_row"])


def test_slices_are_joined_and_older_exports_ignored(clean, tmp_path):
    header, *lines = clean[0].splitlines(keepends=True)
    folder = tmp_path / "PROF_1/mindstudio_profiler_output"
    folder.mkdir(parents=True)
    (folder / "op_summary_20260101000000.csv").write_text(header + lines[0])
    for index in range(11):
        part = lines[index * len(lines) // 11 : (index + 1) * len(lines) // 11]
        (folder / f"op_summary_slice_{index}_20260102000000.csv").write_text(header + "".join(part))
    assert ops(folder.parent, tmp_path / "a")[0] == clean[1]
    assert ops(folder / "op_summary_slice_3_20260102000000.csv", tmp_path / "b")[0] == clean[1]


def test_round_timestamps_that_fit_are_no_loss(tmp_path):
    rows = "".join(f"Add,{1700000000000000 + 100 * index},12.5,87.5\n" for index in range(5))
    (tmp_path / "k.csv").write_text("Name,Start Time(us),Duration(us),Wait Time(us)\n" + rows)
    assert ops(tmp_path / "k.csv", tmp_path / "out")[1] == []


def counters(tmp_path, cells, status=0, column="aiv_vec_ratio"):
    rows = "".join(f'Add,{1001 + 20 * index},12.5,"{cell}"\n' for index, cell in enumerate(cells))
    (tmp_path / "k.csv").write_text(f"Name,Start Time(us),Duration(us),{column}\n" + rows)
    result = answer("query", tmp_path / "k.csv", f'select "{column}" as ratio from op_summary', status=status)
    return [row["ratio"] for row in result["rows"]], result["losses"]


def test_counters_in_percent_format(tmp_path):
    cells = ["0.0%", "45.3%", "100%", "7.5 %", "12,5\u00a0%", "N/A", ""]
    assert counters(tmp_path, cells) == ([0, 0.453, 1, 0.075, 0.125, None, None], [])


def test_a_percent_sign_may_repeat_the_unit_of_its_column(tmp_path):
    values, (loss,) = counters(tmp_path, ["90.0%", "7%", "85", "9000%"], 3, "cube_utilization(%)")
    assert (values, loss["count"]) == ([90, 7, 85, None], 1)


def test_a_counter_that_is_no_number_is_a_loss(tmp_path):
    ratios, (loss,) = counters(tmp_path, ["0.5", "#VALUE!", "%", "0.25"], status=3)
    assert ratios == [0.5, None, None, 0.25]
    assert (loss["kind"], loss["count"]) == ("unreadable_counter", 2)
    assert '"#VALUE!" under aiv_vec_ratio' in loss["detail"]


def test_capture_without_raw_data_falls_back_on_its_exports(clean, tmp_path):
    for name, text in {
        "host/sample.json": "{}",
        "mindstudio_profiler_output/op_summary.csv": clean[0],
    }.items():
        (tmp_path / "PROF_1" / name).parent.mkdir(parents=True)
        (tmp_path / "PROF_1" / name).write_text(text)
    assert ops(tmp_path / "PROF_1", tmp_path / "out") == (clean[1], [])


def test_errors_name_the_cause(tmp_path):
    assert "holds no profile" in npuscope("cluster", tmp_path, status=2).stderr
    (tmp_path / "kernel_details.csv").write_text("Name,Duration(us)\nAdd,1\n")
    assert 'has no column "Start Time(us)"' in npuscope("cluster", tmp_path, status=2).stderr


@pytest.mark.parametrize("case", ["made-pipeutilization", "910b-mixed-kernels"])
def test_msprof_database_equals_its_csv(case, tmp_path):
    expected = corpus(f"capture/{case}/expected")
    from_database = ops(expected / "msprof.db", tmp_path / "a")[0]
    from_text = ops(expected / "op_summary.csv", tmp_path / "b")[0]
    columns = ["Op Name", "OP Type", "Task Type", "Task Start Time(us)", "Task Duration(us)", "Input Shapes"]
    assert sorted(pick(from_database, *columns)) == sorted(pick(from_text, *columns))


def test_trace_view_alone_has_the_operators(tmp_path):
    folder = corpus("training/alexnet-ddp-text-level1/rank0_ascend_pt")
    trace = shutil.copyfile(folder / "ASCEND_PROFILER_OUTPUT/trace_view.json", tmp_path / "t.json")
    from_trace, from_text = ops(trace, tmp_path / "a")[0], ops(folder, tmp_path / "b")[0]
    assert pick(from_trace, "Op Name") == pick(from_text, "Op Name")
    for ours, theirs in zip(from_trace, from_text, strict=True):
        assert float(ours["Task Duration(us)"]) == pytest.approx(
            float(theirs["Task Duration(us)"]), abs=0.002
        )


def gpu_trace(rank=0, matmul_us=300):
    """Two steps of a matmul and an all-reduce, which run after the host has left the step."""
    events = []

    def span(category, name, start, duration, **args):
        events.append(
            {
                "ph": "X",
                "cat": category,
                "name": name,
                "pid": 1,
                "tid": 7,
                "ts": start,
                "dur": duration,
                "args": args,
            }
        )

    for step in (1, 2):
        at = 1000.5 * step
        span("user_annotation", f"ProfilerStep#{step}", at, 100)
        span(
            "cpu_op",
            "aten::mm",
            at + 10,
            20,
            **{"Input Dims": [[8, 4], [4, 2]], "Input type": ["float", "float"]},
        )
        span("cuda_runtime", "cudaLaunchKernel", at + 15, 5, correlation=2 * step)
        span("cuda_runtime", "cudaLaunchKernel", at + 50, 5, correlation=2 * step + 1)
        span("kernel", 'gemm<"{a}">', at + 200, matmul_us, correlation=2 * step, device=0, stream=7)
        group = {"correlation": 2 * step + 1, "device": 0, "stream": 9, "Process Group Name": "0"}
        span("kernel", "ncclDevKernel_AllReduce_Sum_f32", at + 200 + matmul_us, 700 - matmul_us, **group)
    return json.dumps({"distributedInfo": {"rank": rank}, "traceEvents": events}, indent=1)


def test_gpu_trace_plain_compressed_and_cut(tmp_path):
    (tmp_path / "a.json").write_text(gpu_trace())
    (tmp_path / "b.json.gz").write_bytes(gzip.compress(gpu_trace().encode()))
    (tmp_path / "cut.json").write_text(gpu_trace()[:-60])
    rows, _ = ops(tmp_path / "a.json", tmp_path / "a")
    assert pick(rows[:1], "Op Name", "OP Type", "Input Shapes") == [['gemm<"{a}">', "aten::mm", '"8,4;4,2"']]
    assert ops(tmp_path / "b.json.gz", tmp_path / "b") == (rows, [])
    assert ops(tmp_path / "cut.json", tmp_path / "c", status=3) == (rows[:3], ["cut_trace"])


def test_a_damaged_event_costs_no_other(tmp_path):
    (tmp_path / "t.json").write_text(
        gpu_trace().replace('"args": {\n    "Input Dims"', '"args": }}"Input Dims"', 1)
    )
    rows, losses = ops(tmp_path / "t.json", tmp_path / "out", status=3)
    assert (len(rows), losses) == (4, ["malformed_row"])


def test_gpu_ranks_form_a_cluster(tmp_path):
    for rank in range(3):
        (tmp_path / f"worker{9 - rank}.pt.trace.json").write_text(gpu_trace(rank, 600 if rank == 2 else 300))
    result = answer("cluster", tmp_path)
    assert [row["rank"] for row in result["slow_ranks"]] == [2]
    assert [(row["step"], row["computing_ms"]) for row in result["step_times"][:2]] == [(1, 0.3), (2, 0.3)]
