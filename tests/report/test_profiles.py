import re

import pytest
from playwright.sync_api import expect

from support.program import answer, corpus, synth
from support.small_profiles import kernel, matmul, write_profile


def test_the_demo_shows_the_commands_figures(demo, opened):
    report, job = opened(demo / "report.html"), demo / "job"
    assert report.views() == [
        "overview",
        "operators",
        "layers",
        "timeline",
        "memory",
        "ranks",
        "plan",
        "about",
    ]
    expect(report.page.locator("#made-up")).to_be_visible()

    findings = report.show("overview").locator(".findings li").all_text_contents()
    for shown, finding in zip(findings, answer("advise", job)["findings"], strict=True):
        assert finding["evidence"] in shown and finding["remedy"] in shown
    assert report.numbers("top_ops", "total (ms)") == [row["total_ms"] for row in answer(job)["top_ops"][:10]]

    layers = answer("layers", job)["ranks"][0]
    report.show("layers")
    assert report.numbers("parts", "compute (µs)") == [part["compute_us"] for part in layers["part_totals"]]
    expect(report.show("memory").locator("dd").first).to_have_text(f"{layers['peak_allocated_mb']:,g} MB")

    expect(report.show("ranks").locator("h1")).to_contain_text("rank 5")
    cluster = answer("cluster", job, status=(0, 1))
    assert report.numbers("step_times", "step (ms)") == [row["step_ms"] for row in cluster["step_times"][:8]]

    report.show("plan")
    plan = answer("plan", job, "--devices", 16, "--global-batch", 48, "--memory-gb", 64)
    expected = [layout["step_ms"] for layout in plan["candidates"][:25]]
    assert report.numbers("candidates", "step (ms)") == pytest.approx(expected, abs=1e-3)


def test_operators_sort_search_and_lead_to_the_timeline(tmp_path, report_of):
    kernels = [
        matmul(300, mac=0.5),
        matmul(100, mac=0.7),
        matmul(50, shapes="8,8;8,8", mac=0.3),
        kernel("Cast", 500),
    ]
    report = report_of(write_profile(tmp_path / "run", kernels))
    page = report.page
    report.show("operators")
    assert report.numbers("operators", "total (ms)") == [0.5, 0.45]
    assert report.numbers("operators", "aic mac ratio") == [0, 0.5]
    page.get_by_role("button", name="count").click()
    assert report.numbers("operators", "count") == [3, 1]
    page.reload()
    report.wait_for("operators")
    assert report.numbers("operators", "count") == [3, 1]

    page.get_by_role("link", name="MatMulV3").click()
    expect(page.locator("tbody")).to_contain_text("8,8; 8,8")
    assert report.numbers("operators", "aic mac ratio") == [0.6, 0.3]

    report.show("operators", "&by=name&operators.q=nothing")
    expect(page.locator("tbody tr")).to_have_count(0)
    page.keyboard.press("/")
    page.locator("input:focus").fill("CAST")
    assert [row["type"] for row in report.rows("operators")] == ["Cast"]
    page.locator("tbody a").click()
    expect(report.wait_for("timeline")).to_contain_text("1 found")


def test_the_timeline_zooms_and_the_link_keeps_the_view(tmp_path, report_of):
    report = report_of(
        write_profile(tmp_path / "run", [matmul(400), kernel("Cast", 200), kernel("Add", 400)])
    )
    page = report.page
    canvas = report.show("timeline").locator("canvas")

    def hover_near_the_left():
        canvas.hover(position={"x": 210, "y": 42})
        return expect(page.get_by_role("tooltip"))

    hover_near_the_left().to_contain_text("MatMulV3")
    for _ in range(3):
        canvas.press("w")
    expect(page).to_have_url(re.compile("zoom=0.4375_0.5625"))
    page.reload()
    hover_near_the_left().to_contain_text("Cast")
    canvas.press("Escape")
    expect(page).not_to_have_url(re.compile("zoom="))
    canvas.drag_to(canvas, source_position={"x": 900, "y": 42}, target_position={"x": 1100, "y": 42})
    hover_near_the_left().to_contain_text("Add")


def test_a_long_timeline_says_that_it_is_aggregated(tmp_path, report_of):
    synth("capture", tmp_path / "PROF_long", "--steps", 10_000, "--ops", 220_000, "--metrics", "none")
    expect(report_of(tmp_path / "PROF_long").show("timeline")).to_contain_text("Aggregated")


def test_markup_in_names_stays_text(tmp_path, report_of):
    name = "</script><!--<img src=x onerror=alert(1)>&amp;"
    report = report_of(write_profile(tmp_path / "<b>run", [kernel(name, 10, name=name)]))
    assert report.wait_for("overview") and report.rows("top_ops")[0]["operator"] == name
    report.show("operators", "&by=name")
    assert report.rows("operators")[0]["name"] == name
    expect(report.page.locator("img")).to_have_count(0)
    expect(report.page.locator("header")).to_contain_text("<b>run")
    expect(report.page.locator("#made-up")).to_have_count(0)


def test_keys_choose_the_view_and_the_theme(demo, opened):
    report = opened(demo / "report.html")
    report.wait_for("overview")
    report.page.keyboard.press("4")
    report.wait_for("timeline")
    report.page.keyboard.press("t")
    expect(report.page.locator("html")).to_have_css("color-scheme", "dark")


def test_two_profiles_show_the_largest_change_first(report_of):
    pair = [corpus(f"training/alexnet-ddp-text-level{level}") for level in (0, 1)]
    report = report_of(*pair)
    report.wait_for("diff")
    changes = sorted((row["change_ms"] for row in answer("diff", *pair)["op_types"]), key=abs, reverse=True)
    assert report.numbers("op_types", "change (ms)") == changes[:8]


def test_losses_show_on_every_view(tmp_path, report_of):
    run = write_profile(tmp_path / "run", [matmul(100), matmul(100), matmul(100)])
    table = next(run.rglob("kernel_details.csv"))
    table.write_bytes(table.read_bytes()[:-60])
    report = report_of(run)
    for view in report.views():
        report.show(view)
        expect(report.page.locator("#losses")).to_be_visible()
    assert [row["kind"] for row in report.rows("losses")] == [
        loss["kind"] for loss in answer(run, status=3)["losses"]
    ]


@pytest.mark.parametrize(
    "name",
    [
        "capture/910b-matmul-8400",
        "capture/310b-no-device-op",
        "training/qwen3-0.6b-pp2-dp2",
        "training/alexnet-ddp-db-level1",
    ],
)
def test_every_view_of_a_real_profile_opens(name, report_of):
    report = report_of(corpus(name))
    for view in report.views():
        assert not re.search(r"undefined|NaN|\[object", report.show(view).text_content())
