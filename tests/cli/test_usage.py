from support.program import answer, npuscope


def test_help_gives_an_example():
    assert "Example:" in npuscope("info", "--help").stdout


def test_unknown_option_is_bad_usage(tmp_path):
    assert "--frobnicate" in npuscope("info", tmp_path, "--frobnicate", status=2).stderr


def test_missing_path_is_named_with_the_cause(tmp_path):
    failure = answer("info", tmp_path / "no such", status=2)
    assert "no such" in failure["error"]
    assert "No such file" in failure["error"]
    assert failure["losses"] == []
