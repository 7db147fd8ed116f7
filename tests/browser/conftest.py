import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.visitor import Visitor

# The headless shell is the same engine without the browser around it, and takes a fifth less CPU.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


@pytest.fixture
def visit():
    """Opens a fresh browser profile on a site. Any error in a page's console fails the test."""
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on the PATH")
    visitors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])

        def open_profile(site):
            visitors.append(Visitor(browser.new_context(base_url=site.url).new_page()))
            return visitors[-1]

        yield open_profile
        browser.close()
    assert [error for visitor in visitors for error in visitor.errors] == []
