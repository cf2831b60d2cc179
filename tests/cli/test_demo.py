from support.program import answer, npuscope, read_csv


def test_demo_is_labelled_and_can_be_repeated(tmp_path):
    assert "made up" in npuscope("demo", cwd=tmp_path).stdout.splitlines()[0]
    demo = answer("demo", cwd=tmp_path)
    assert demo["made_up"]
    assert len(read_csv(tmp_path / "npuscope-demo/tables/op_summary.csv")) == demo["summary"]["ops"]
    assert demo["layers"]["ranks"][0]["layers"] == 8
    assert "gelu" in demo["compare"]["origin"]["name"]
    assert demo["report"]["made_up"] and (tmp_path / demo["report"]["output"]).is_file()


def test_demo_overwrites_nothing_of_the_users(tmp_path):
    (tmp_path / "tables").mkdir()
    assert "overwrite" in npuscope("demo", "-o", tmp_path, status=2).stderr
