from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from tests.support.live import PASSWORD

expect.set_options(timeout=30_000)
# Filtered in the page: carrying axe's whole report out of the browser costs more than making it.
SERIOUS_FINDINGS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(one => ["serious", "critical"].includes(one.impact)).map(one => [one.id, one.nodes[0].html])"""


class Visitor:
    def __init__(self, page):
        self.page, self.errors = page, []
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))

    def log_in(self, name):
        self.page.goto("/login")
        self.fill("Name", name)
        self.fill("Password", PASSWORD)
        self.press("Log in")
        self.sees("Overview")
        return self

    def press(self, name):
        by_role = self.page.get_by_role
        by_role("button", name=name, exact=True).or_(by_role("link", name=name, exact=True)).first.click()

    def fill(self, label, text):
        self.page.get_by_label(label).first.fill(text)

    def sees(self, text):
        expect(self.page.locator("main")).to_contain_text(text)

    def audit(self):
        """No serious finding and no sideways scroll: light on a desktop, and dark on a phone."""
        self.page.wait_for_load_state()
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE_SCRIPT)
        for scheme, width in (("dark", 375), ("light", 1280)):
            self.page.emulate_media(color_scheme=scheme)
            self.page.set_viewport_size({"width": width, "height": 800})
            assert self.page.evaluate(SERIOUS_FINDINGS) == [], self.page.url
            assert self.page.evaluate("document.documentElement.scrollWidth") <= width, self.page.url

    def label(self, key):
        """Answer the item on the desk with two keystrokes, and wait for what comes next."""
        action = self.page.locator("#item").get_attribute("action")
        self.page.keyboard.press(key)
        self.page.keyboard.press("Enter")
        self.page.wait_for_selector(f'#item[action="{action}"]', state="detached")

    def review(self, is_bad):
        """Returns the number of items that it took to empty the queue."""
        self.page.wait_for_load_state()
        done = 0
        while self.page.locator("#item").count():
            self.label("f" if is_bad(self.page.locator(".pane.main .laid-out").inner_text()) else "p")
            done += 1
        return done

    def sign(self):
        self.press("Read and sign")
        self.sees("The statistics pass")
        self.audit()
        for box in self.page.get_by_label("Why is this one acceptable?").all():
            box.fill("A rare slip.")
        self.fill("Your note", "I read the misses.")
        self.press("Sign")
        self.sees("grant active")
