import numpy as np
import pytest
from playwright.sync_api import expect

from support.dumps import noise, write_dump
from support.graph_dumps import real_dump
from support.program import answer, corpus


def test_the_origins_entry_is_shown_even_on_a_later_rank(demo, opened):
    origin = answer("compare", demo / "accuracy/target", demo / "accuracy/golden", status=1)["origin"]
    report = opened(demo / "accuracy.html")
    main = report.wait_for("origin")
    expect(main.locator("h1")).to_contain_text(origin["name"])
    expect(main.locator(".source")).to_contain_text(f"{origin['file']}:{origin['line']}")
    main.get_by_role("link", name="See its neighbours").click()
    expect(report.wait_for("entries")).to_contain_text(f"on rank {origin['rank']}")
    sides = [(row["target"], row["golden"]) for row in report.rows("values")]
    assert sides == [(value["target"], value["golden"]) for value in origin["evidence"]]


def test_the_module_tree_and_the_neighbours_drill_down(report_of):
    report = report_of(corpus("accuracy/eps_stats_mix/target"), corpus("accuracy/eps_stats_mix/golden"))
    main = report.show("entries")
    main.locator(".module:has(.flag)").get_by_role("link", name="ln1").click()
    expect(main).to_contain_text(", in blocks.1.ln1")
    assert all("norm" in row["name"].lower() for row in report.rows("entries"))
    feeder = main.get_by_label("Inputs").get_by_role("link").first
    name = feeder.text_content()
    feeder.click()
    expect(main.locator("h2").first).to_have_text(name)


def test_one_dump_shows_its_overflow_hits_graph_and_trends(tmp_path, report_of):
    dump = real_dump("2.10-nan", tmp_path / "run")
    report = report_of(dump)
    origin = answer("overflow", dump, status=1)["origin"]["name"]
    expect(report.wait_for("overflow").locator("h1")).to_contain_text(origin)
    report.show("watch")
    hits = answer("watch", dump, status=1)["hits"]
    assert [row["tensor"] for row in report.rows("hits")] == [hit["tensor"] for hit in hits[:25]]
    expect(report.show("graph").locator(".chosen")).to_have_text(origin.split("/")[-1])

    main = report.show("trends")
    trend = answer("tensor", dump, main.locator("h2").first.text_content(), "--trend")["trend"]
    assert report.numbers("trends", "max") == pytest.approx([row["max"] for row in trend], abs=1e-3)
    expect(main.locator("canvas")).to_have_count(2)


def test_markup_in_a_dump_stays_text(tmp_path, report_of):
    write_dump(tmp_path / "run", [("Torch.</script><img src=x>", [noise(1)], noise(2) * np.nan)])
    report = report_of(tmp_path / "run")
    for view in report.views()[:-1]:
        expect(report.show(view)).to_contain_text("</script><img src=x>")
    expect(report.page.locator("img")).to_have_count(0)


@pytest.mark.parametrize(
    "names",
    [
        ["accuracy/clean_tensor_l1/target", "accuracy/clean_tensor_l1/golden"],
        ["accuracy/ranks2_inf_stats_l1/target"],
        ["graph-dump/lenet-ascend-graph"],
    ],
)
def test_every_view_of_a_real_dump_opens(names, report_of):
    report = report_of(*map(corpus, names))
    for view in report.views():
        assert "undefined" not in report.show(view).text_content()
