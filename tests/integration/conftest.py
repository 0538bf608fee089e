"""A real browser, for the tests of the report."""

import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_report(browser, server, tmp_path):
    """Writes a report and opens it. It may neither complain nor ask for anything else."""
    page, faults, path = browser.new_page(has_touch=True), [], tmp_path / "report.html"

    def on_dialog(dialog):
        faults.append(dialog.message)
        dialog.dismiss()

    def on_request(sent):
        if sent.url != path.as_uri():
            faults.append(sent.url)

    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", on_dialog)
    page.on("request", on_request)

    def write_and_open(*arguments):
        server.scoii("report", *arguments, "-o", path)
        page.goto(path.as_uri())
        return page

    yield write_and_open
    page.close()
    assert not faults
