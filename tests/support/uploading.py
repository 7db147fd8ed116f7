"""An operator who uploads files without a browser, by sending each form just as it was drawn."""

import copy
import html
import re
from html.parser import HTMLParser

from django.core.files.uploadedfile import SimpleUploadedFile

from core import jobs

TAG = re.compile("<[^>]*>")
COMPLAINT = re.compile(r'<p class="(?:fault|note [^"]*text)"[^>]*>([^<]*)')
COMMAND_LINE = re.compile(r"(?<![\w-])--[a-z]|judgecert (init|import|apply|user)")


def sheet(rows=12, *, start=0):
    """A team's own sheet, with a title and no ids. Replies recur, and the judge misses one failure in three."""
    lines = ["QA review,March,draft", "Customer question,Bot reply,GPT verdict,Human check,Seconds"]
    for n in range(start, start + rows):
        reply, verdict, truth = ("Go away.", "fail", "fail") if n % 2 else ("Here it is.", "pass", "pass")
        lines.append(f"Why {n}?,{reply},{'pass' if n % 6 == 5 else verdict},{truth},{n}.25")
    return "\n".join(lines) + "\n"


class Controls(HTMLParser):
    """A page's controls, each a dict of its attributes with its `form`, its `label` and its `options`."""

    def __init__(self, page):
        super().__init__()
        self.controls, self.labels, self.form, self.texts = [], {}, None, {}
        self.feed(page)
        for one in self.controls:
            one["label"] = self.labels.get(one.get("id", ""), one)["text"].strip()

    def handle_starttag(self, tag, attributes):
        one = dict(attributes, tag=tag, text="", options=[])
        if tag == "form":
            self.form = one
        elif tag == "label":
            self.labels[one.get("for")] = one
        elif tag == "option" and "select" in self.texts:
            self.texts["select"]["options"].append(one)
        elif tag in ("input", "select", "textarea", "button"):
            self.controls.append({"form": self.form.get("id", id(self.form)), "action": self.form.get("action")} | one)
            one = self.controls[-1]
            if "label" in self.texts and "id" in one:
                self.labels[one["id"]] = self.texts["label"]
        self.texts[tag] = one

    def handle_endtag(self, tag):
        self.texts.pop(tag, None)

    def handle_data(self, data):
        for tag in self.texts.keys() & {"label", "option", "textarea", "button"}:
            self.texts[tag]["text"] += data


class Operator:
    def __init__(self, api, name="ops"):
        self.client, self.url, self.runs_jobs = api.browser(name), "/upload", True

    def tab(self):
        """Give a second tab on the page as it now stands."""
        other = copy.copy(self)
        other.controls = copy.deepcopy(self.controls)
        return other

    def open(self, url=None):
        return self._show(self.client.get(url or self.url, follow=True))

    def upload(self, content, name="results.csv", *, at="/upload"):
        return self.open(at).attach("Choose a file", content, name).press("Continue")

    def control(self, label, nth=0):
        found = [one for one in self.controls if one["label"] == label]
        found = found or [one for one in self.controls if one["label"].startswith(label)]
        assert found, f"no {label!r} among {[one['label'] for one in self.controls]}"
        return found[nth]

    def has(self, label):
        return any(one["label"].startswith(label) for one in self.controls)

    def shows(self, label, nth=0):
        """Give what a control shows: its text, its chosen option, or whether it is ticked."""
        one = self.control(label, nth)
        if one.get("type") in ("checkbox", "radio"):
            return "checked" in one
        return _chosen(one)["text"] if one["options"] else one.get("value", one["text"].removeprefix("\n"))

    def fill(self, label, text, nth=0):
        self.control(label, nth)["value"] = text
        return self

    def attach(self, label, content, name):
        return self.fill(label, SimpleUploadedFile(name, content if isinstance(content, bytes) else content.encode()))

    def pick(self, label, text, nth=0):
        options = self.control(label, nth)["options"]
        wanted = next(one for one in options if one["text"].startswith(text))
        for one in options:
            one.pop("selected", None)
        wanted["selected"] = None
        return self.redraw()

    def describe(self):
        """Answer what no file can tell."""
        for label, text in (("The judge's model", "gpt-x"), ("The question", "Is it right?"), ("Whose labels", "team")):
            if self.has(label):
                self.fill(label, text)
        return self

    def tick(self, label):
        return self.mark(label).redraw()

    def mark(self, label):
        """Tick a box as a browser without scripts would, with no redrawing."""
        box = self.control(label)
        for one in self.controls if box["type"] == "radio" else [box]:
            if one.get("name") == box["name"]:
                one.pop("checked", None)
        box["checked"] = None
        return self

    def redraw(self):
        return self._send({"form": "choices", "action": None}, headers={"HX-Request": "true"})

    def press(self, label):
        return self._send(self.control(label))

    def check(self):
        return self.press("Check what will happen")

    def _send(self, button, **options):
        data = {}
        for one in (one for one in self.controls if one["form"] == button["form"] and "name" in one):
            if (one["tag"] != "button" or one is button) and (value := _sent(one)) is not None:
                data.setdefault(one["name"], []).append(value)
        self._show(self.client.post(button["action"] or self.url, data, follow=True, **options))
        if self.runs_jobs and 'id="working"' in self.page.text:
            jobs.run_due()
            self.open()
        return self

    def _show(self, page):
        self.page, self.controls = page, Controls(page.text).controls
        self.url = page.request["PATH_INFO"]
        self.text = " ".join(html.unescape(TAG.sub(" ", page.text.partition("</header>")[2])).split())
        self.complaints = html.unescape(" ".join(COMPLAINT.findall(page.text)))
        assert not COMMAND_LINE.search(self.text), self.text
        return self


def _chosen(select):
    return next((one for one in select["options"] if "selected" in one), select["options"][0])


def _sent(control):
    if control.get("type") in ("checkbox", "radio"):
        return control.get("value", "on") if "checked" in control else None
    if control["tag"] == "textarea":
        return control.get("value", control["text"].removeprefix("\n")).replace("\n", "\r\n")
    return _chosen(control)["value"] if control["options"] else control.get("value", "")
