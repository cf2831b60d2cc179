import numpy as np
import pytest

from support.graph_dumps import line_of, real_dump
from support.program import answer


@pytest.mark.parametrize("name", ["2.0-nan", "2.10-nan", "2.10-branch-nan"])
def test_the_first_overflow_hit_is_the_planted_nan(tmp_path, name):
    hits = answer("watch", real_dump(name, tmp_path), status=1)["hits"]
    first = next(hit for hit in hits if hit["rule"] == "tensor_overflow")
    assert "/Log-op" in first["name"] and (first["io"], first["step"]) == ("output", 1)
    assert first["source"].endswith(line_of("self.log(hidden"))


def test_a_clean_run_has_no_hit(tmp_path):
    result = answer("watch", real_dump("2.10-clean", tmp_path))
    assert result["hits"] == [] and result["tensors"] > 0


def test_every_tensor_is_measured_as_numpy_does(tmp_path):
    dump = real_dump("2.10-clean", tmp_path)
    hits = answer("watch", dump, "--rule", "mean_gt:param=-inf", "--step", 1, status=1)["hits"]
    means = [np.load(file).astype(np.float64).mean() for file in dump.glob("rank_0/*/*/1/*.npy")]
    assert sorted(hit["value"] for hit in hits) == pytest.approx(sorted(means), rel=1e-12, abs=1e-15)
