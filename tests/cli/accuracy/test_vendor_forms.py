"""`npuscope msprobe`: the vendor's flags and file names."""

import json
import re

from support.program import answer, corpus, npuscope, read_csv


def written(folder, case, *options, part="step0"):
    sides = corpus(f"accuracy/{case}")
    npuscope(
        "msprobe",
        "compare",
        "-tp",
        sides / "target" / part,
        "-gp",
        sides / "golden" / part,
        *options,
        "-o",
        folder,
    )
    return by_plain_name(folder)


def by_plain_name(folder):
    return {re.sub(r"\d{14,}", "T", file.name): file for file in sorted(folder.iterdir())}


def test_each_rank_gets_its_file(tmp_path):
    files = written(tmp_path, "ranks2_scale_stats_l1")
    assert list(files) == ["compare_result_rank0_T.csv", "compare_result_rank1_T.csv"]
    errors = [
        row["NPU Name"] for row in read_csv(files["compare_result_rank1_T.csv"]) if row["Result"] == "error"
    ]
    assert errors[0] == "Functional.gelu.1.forward.output.0"


def test_two_files_and_bare_mapping_flags(tmp_path):
    files = written(
        tmp_path, "npy_cell_tensor_l0", "-cm", "--xlsx", "-tensor_log", "-am", part="step0/rank0/dump.json"
    )
    assert list(files) == ["compare_result_T.xlsx"]


def test_the_first_difference_is_the_origin(tmp_path):
    files = written(tmp_path, "bf16op_stats_l1", "-da")
    (node,) = json.loads(files["diff_analyze_T.json"].read_text())["rank_0"]
    assert node["op_name"] == "Functional.linear.6.forward"
    assert "NPU l2norm" in node["data_info"]["output"]["Functional.linear.6.forward.output.0"]
    entries = json.loads(files["compare_result_rank0_T.json"].read_text())
    assert next(name for name, entry in entries.items() if not entry["is_same"]) == node["op_name"]


def test_the_first_releases_names_and_advice(tmp_path):
    files = written(tmp_path, "ranks2_scale_stats_l1", "--release", "1.0.1", "--advisor")
    assert list(files) == [
        "advisor_T.txt",
        "compare_result_rank0-rank0_T.xlsx",
        "compare_result_rank1-rank1_T.xlsx",
    ]
    assert "Suspect Nodes: Functional.gelu.1.forward\n" in files["advisor_T.txt"].read_text()


def test_overflow_check_writes_the_vendors_answer(tmp_path):
    case = corpus("accuracy/overflow_stats_mix")
    npuscope("msprobe", "overflow_check", "-i", case / "target/step0", "-o", tmp_path)
    (ours,) = json.loads(by_plain_name(tmp_path)["anomaly_analyze_T.json"].read_text())["rank_0"]
    (theirs,) = json.loads((case / "expected/anomaly_analyze.json").read_text())["rank_0"]
    for key in ("op_name", "construct_info", "stack_info"):
        assert ours[key] == theirs[key]
    assert ours["data_info"].keys() == theirs["data_info"].keys()
    assert answer("msprobe", "overflow_check", "-i", corpus("accuracy/clean_stats_mix/target"))["files"] == []


def test_info_and_the_summary_describe_a_dump():
    run = corpus("accuracy/ranks2_inf_stats_l1/target")
    found = answer("info", run)
    assert (found["kind"], found["level"], found["ranks"]) == ("msprobe_dump", "L1", [0, 1])
    assert "Functional.linear.6.forward" in npuscope(run, status=1).stdout
