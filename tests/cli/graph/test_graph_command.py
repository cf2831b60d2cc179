"""`graph` on the corpus, with MindInsight's recorded answers, and on real dumps."""

import json
import re

import pytest

from support.graph_dumps import graph_file, line_of, real_dump, tensor_type, write
from support.program import answer, corpus, npuscope


@pytest.fixture
def lenet():
    return corpus("graph-dump/lenet-ascend-graph/lenet.pb")


def recorded(name):
    return json.loads(corpus(f"graph-dump/lenet-ascend-graph/expected/{name}.json").read_text())


def names(rows):
    return sorted(row["name"] for row in rows)


def counts(graph):
    return tuple(graph[key] for key in ("name", "nodes", "parameters", "constants", "edges"))


@pytest.mark.parametrize(
    ("path", "expected", "types"),
    [
        ("lenet-ascend-graph/lenet.pb", (104, 20, 37, 215), {"tuple_getitem": 26, "Cast": 13, "MatMul": 9}),
        ("alexnet-ascend-graph", (211, 37, 54, 497), {"TupleGetItem": 34, "FusionOp_BiasAdd_ReluV2": 5}),
        ("lenet-cpu-windows-graphs/ms_output_vm_build_0.pb", (75, 20, 9, 196), {"Depend": 11, "Load": 8}),
    ],
)
def test_counts_of_real_graphs(path, expected, types):
    (graph,) = answer("graph", corpus(f"graph-dump/{path}"))["graphs"]
    assert counts(graph) == ("kernel_graph_0", *expected)
    assert types.items() <= graph["types"].items()


def test_a_folder_of_graphs_written_on_windows():
    folder = corpus("graph-dump/lenet-cpu-windows-graphs")
    assert counts(answer("graph", folder)["graphs"][1]) == ("kernel_graph_1", 29, 10, 1, 57)
    loads = answer("graph", folder, "--graph", 1, "--type", "load")["matches"]
    assert len(loads) == 8
    assert answer("graph", folder, "--graph", 1, "--node", loads[0]["name"])["node"]["type"] == "Parameter"


def test_values_in_the_schema_of_save_graphs():
    path = corpus("graph-dump/alexnet-ascend-graph")
    assert answer("graph", path, "--node", "cst1")["node"]["outputs"] == [
        {"dtype": "float16", "shape": [1, 1, 1, 3]}
    ]
    assert len(answer("graph", path, "--category", "gradient")["matches"]) == 50


@pytest.mark.parametrize(
    ("record", "scope"),
    [
        ("retrieve_all", ""),
        ("retrieve_scope_node", "Default"),
        ("retrieve_aggregation_scope_node", "Default/optimizer-Momentum/Parameter[18]_7"),
    ],
)
def test_the_tree_is_mindinsights(lenet, record, scope):
    rows = answer("graph", lenet, "--scope", scope, "--depth", 1)["tree"]
    expected = recorded(record)["graph"]["nodes"]
    assert {row["name"]: row["children"] for row in rows} == {
        node["name"]: node["subnode_count"] for node in expected
    }


def test_groups_are_numbered_as_in_mindinsight(lenet):
    rows = answer("graph", lenet, "--depth", 99)["tree"]
    groups = sorted(
        (row["name"].split("/")[-1] for row in rows if row["type"] == "group"), key=lambda name: name[-1]
    )
    assert groups == [
        *("tuple_getitem[10]_0", "ApplyMomentum[8]_1", "tuple_getitem[16]_2", "make_tuple[9]_3"),
        *("Depend[8]_4", "MatMul[6]_5", "Parameter[6]_6", "Parameter[18]_7"),
    ]


@pytest.mark.parametrize(("category", "name"), [("weight", "FC"), ("gradient", "fc"), ("activation", "")])
def test_searches_find_what_mindinsight_found(lenet, category, name):
    def leaves(node):
        return [leaf for child in node["nodes"] for leaf in leaves(child)] or [node["name"].split("/")[-1]]

    found = answer("graph", lenet, "--category", category, "--name", name)["matches"]
    assert sorted(row["name"].split("/")[-1] for row in found) == sorted(
        leaves(recorded(f"search_{category}"))
    )


def test_a_node_has_mindinsights_neighbours(lenet):
    (expected,) = [n for n in recorded("retrieve_scope_node")["graph"]["nodes"] if n["type"] == "TransData"]
    node = answer("graph", lenet, "--node", "TransData-op99")["node"]
    assert node["name"] == expected["name"]
    assert names(node["inputs"]) == ["args0"]
    assert names(node["consumers"]) == sorted(expected["output"])
    assert node["attributes"].keys() == expected["attr"].keys()


def test_patterns_and_scopes_narrow_a_search(lenet):
    assert len(answer("graph", lenet, "--name", "matmul-op*")["matches"]) == 9
    assert len(answer("graph", lenet, "--type", "MatMul", "--scope", "gradMatMul")["matches"]) == 6


@pytest.mark.parametrize("version", ["2.0-nan", "2.10-nan"])
def test_source_lines_of_real_dumps(tmp_path, version):
    dump = real_dump(version, tmp_path)
    line = line_of("self.log(hidden")
    found = answer("graph", dump, "--source", line)["matches"]
    assert {row["type"] for row in found if row["category"] != "gradient"} == {"Add", "Log"}
    assert any(row["category"] == "gradient" for row in found)
    assert all(row["source"].endswith(line) for row in found)

    (log,) = [row["name"] for row in found if row["type"] == "Log"]
    (stack,) = answer("graph", dump, "--node", log)["node"]["stacks"]
    assert stack["frames"][0]["code"].startswith("hidden = self.log(hidden + shift)")
    lines = {
        f"{row['file']}:{row['line']}": row["nodes"] for row in answer("graph", dump, "--lines")["lines"]
    }
    assert lines[found[0]["source"]] == len(found)


def test_a_fused_node_has_a_stack_for_each_origin(tmp_path):
    node = answer("graph", real_dump("2.0-nan", tmp_path), "--node", "MatMulBiasAddReluFusion")["node"]
    assert [stack["frames"][0]["code"] for stack in node["stacks"]] == [
        "return self.relu(x)",
        "x = self.matmul(x, self.weight)",
        "x = self.bias_add(x, self.bias)",
    ]


@pytest.mark.parametrize("location", ["(12)", ":12", ":12, 4~20", ":12~15, 4~20", ":12~15"])
def test_every_spelling_of_a_location(tmp_path, location):
    stack = f"      # In file /my work/v2/net (1)/a.py{location}/    y = x[1:2]/3/<~~ a remark./\n"
    path = write(tmp_path / "g.pb", graph_file(("Default/Div-op1", [], tensor_type([1]), stack)))
    (frame,) = answer("graph", path, "--node", "Div-op1")["node"]["stacks"][0]["frames"]
    assert (frame["file"], frame["line"], frame["code"]) == ("/my work/v2/net (1)/a.py", 12, "y = x[1:2]/3")


def drawing(*arguments):
    text = npuscope("graph", *arguments, "--dot").stdout
    labels = dict(re.findall(r'(n\d+) \[label="([^"\\]*)', text.replace("-> n", "-> m")))
    return {(labels[tail], labels[head]) for tail, head in re.findall(r"(n\d+) -> (n\d+)", text)}


def test_drawings(tmp_path):
    dump = real_dump("2.10-clean", tmp_path)
    assert drawing(dump, "--node", "Log-op0", "--depth", 1) == {
        ("Add-op0", "Log-op0"),
        ("Log-op0", "MatMul-op0"),
        ("Log-op0", "MatMul-op2"),
    }
    scope = drawing(dump, "--scope", "Default/network-Net")
    assert {("body-Dense", "relu-ReLU"), ("Log-op0", "head-Dense"), ("Log-op0", "Gradients")} <= scope
    npuscope("graph", dump, "-o", tmp_path / "all.dot")
    assert (tmp_path / "all.dot").read_text().startswith('digraph "kernel_graph0" {')


def test_a_drawing_is_not_written_into_the_dump(tmp_path):
    dump = real_dump("2.10-clean", tmp_path)
    assert "into the input" in npuscope("graph", dump, "-o", dump / "all.dot", status=2).stderr
    assert not (dump / "all.dot").exists()


def test_names_stay_text_in_a_drawing(tmp_path):
    path = write(tmp_path / "g.pb", graph_file(('Default/A"]; x -> y; \\N&lt;-op1', [], tensor_type([]))))
    assert r'label="A\"]; x -> y; \\N&amp;lt;-op1\nfloat32"' in npuscope("graph", path, "--dot").stdout


def test_a_cut_graph_keeps_its_first_nodes(tmp_path):
    path = next(real_dump("2.10-clean", tmp_path).rglob("*.pb"))
    whole = path.read_bytes()
    previous = 0
    for length in range(len(whole) // 10, len(whole), len(whole) // 10):
        path.write_bytes(whole[:length])
        result = answer("graph", path, "--depth", 9, status=3)
        assert [loss["kind"] for loss in result["losses"]] == ["cut_graph"]
        assert result["graphs"][0]["nodes"] >= previous
        previous = result["graphs"][0]["nodes"]
    assert previous > 30


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--node", "Nothing"], "has no node"),
        (["--node", "MatMul-op0"], "fits 3 nodes"),
        (["--scope", "Nothing"], "has no scope"),
        (["--graph", 7], "has no graph 7"),
        (["--rank", 7], "has no rank 7"),
        (["--category", "big"], "weight, gradient"),
    ],
)
def test_what_is_not_there_is_named(tmp_path, arguments, message):
    assert message in npuscope("graph", real_dump("2.10-clean", tmp_path), *arguments, status=2).stderr


def test_what_is_no_graph_is_refused(tmp_path):
    assert "no MindSpore graph" in npuscope("graph", write(tmp_path / "a.pb", "some text"), status=2).stderr
    assert "without graph files" in npuscope("graph", real_dump("1.2-nan", tmp_path), status=2).stderr
