"""Reading pages, and sending their forms as a browser would."""

import html
import re


def words_of(page):
    assert page.status_code in (200, 400, 403, 409), page.status_code
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", page.text)).split())


def send(browser, page, follow=True, **typed):
    """Send the form of a page that was fetched earlier, with the hidden fields that it was drawn with."""
    hidden = re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', page.text)
    fields = {name: html.unescape(value) for name, value in reversed(hidden)}
    return browser.post(page.wsgi_request.get_full_path(), fields | typed, follow=follow)
