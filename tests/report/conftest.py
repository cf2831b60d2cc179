"""Opens reports in headless Chromium. Any console error or network request fails the test."""

import os
import shutil

import pytest

from support.program import SANITIZED, npuscope

# The page is the same under the sanitizers; tests/cli/report covers the program's side.
collect_ignore_glob = ["test_*"] if SANITIZED else []


class Report:
    def __init__(self, page, file):
        self.page, self.file = page, file

    def show(self, view, settings=""):
        self.page.goto(f"{self.file.as_uri()}#view={view}{settings}")
        return self.wait_for(view)

    def wait_for(self, view):
        self.page.wait_for_selector(f"main[data-view={view}][aria-busy=false]")
        return self.page.locator("main")

    def views(self):
        self.page.wait_for_selector("nav a")
        return self.page.eval_on_selector_all("nav a", "links => links.map(link => link.id.slice(5))")

    def rows(self, table):
        """The rows on show, by their headings."""
        heads, *rows = self.page.eval_on_selector_all(
            f"[data-table={table}] tr",
            "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))",
        )
        return [dict(zip(heads, row, strict=True)) for row in rows]

    def numbers(self, table, heading):
        return [float(row[heading].replace(",", "")) for row in self.rows(table)]


@pytest.fixture(scope="session")
def page():
    from playwright.sync_api import sync_playwright

    program = os.environ.get("NPUSCOPE_CHROMIUM") or shutil.which("chromium")
    assert program, "install Chromium, or name it in NPUSCOPE_CHROMIUM"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield browser.new_page(viewport={"width": 1280, "height": 800})
        browser.close()


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    npuscope("demo", "-o", folder)
    return folder


@pytest.fixture
def opened(page):
    faults = []
    listeners = {
        "console": lambda message: faults.append(message.text),
        "pageerror": lambda error: faults.append(str(error)),
        "request": lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)

    def open_file(file):
        page.goto("about:blank")
        page.goto(file.as_uri())
        return Report(page, file)

    yield open_file
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert faults == []


@pytest.fixture
def report_of(opened, tmp_path):
    def write_and_open(*arguments):
        npuscope("report", *arguments, "-o", tmp_path / "report.html", status=(0, 1, 3))
        return opened(tmp_path / "report.html")

    return write_and_open
