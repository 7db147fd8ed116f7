"""A form whose questions depend on the file, and whose answers are folded into `Answers`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from django import forms
from django.forms.boundfield import BoundField

from core.canonical import sha256
from core.validation import validated
from judgecert.uploads.answers import Answers

Said = dict[str, Any]  # Answers as plain data.
Setter = Callable[[Said, Any], None]


class QuestionForm(forms.Form):
    """Only a field that was changed is taken as an answer, so that a guess stays a guess until it is touched."""

    use_required_attribute = False

    def __init__(self, answers: Answers, data: Mapping[str, Any] | None = None) -> None:
        super().__init__(data)
        self.answers = answers
        self.setters: dict[str, Setter] = {}
        self.needed: dict[str, str] = {}  # The fields that an import needs, each with what to say if it is empty.
        self.sections: dict[str, list[BoundField]] = defaultdict(list)
        self.suggestions: dict[str, list[str]] = {}  # By the id of their list.

    def ask(self, name: str, field: forms.Field, setter: Setter, *, section: str = "", needed: str = "") -> BoundField:
        field.required = False  # The form is also sent half filled in, to be redrawn.
        self.fields[name], self.setters[name] = field, setter
        if needed:
            self.needed[name] = needed
        self.sections[section].append(self[name])
        return self[name]

    def answered(self) -> Answers:
        """Give the answers with what was changed on this valid form."""
        said = self.answers.model_dump()
        for name in self.changed_data:
            self.setters[name](said, self.cleaned_data[name])
        return validated(Answers, said)

    def as_drawn(self) -> dict[str, Any]:
        """Give the data that a browser would send if nothing were touched."""
        return {name: field.initial for name, field in self.fields.items() if field.initial is not None}

    def insist(self) -> None:
        """Add an error to each needed field that is empty."""
        for name, complaint in self.needed.items():
            if name not in self.errors and not self.cleaned_data[name]:
                self.add_error(name, complaint)


def at(*path: str) -> Setter:
    """Make a setter that puts the value at `path`, or with an empty one takes away what is there."""

    def put(said: Said, value: Any) -> None:
        for key in path[:-1]:
            said = said.setdefault(key, {})
        if value in (None, "", []):
            said.pop(path[-1], None)
        else:
            said[path[-1]] = value

    return put


def key_of(text: str) -> str:
    """Make a field's name from any text. It must outlast a redrawing, for the focus to stay where it was."""
    return sha256(ascii(text))[:10]


def menu(label: str, choices: Iterable[tuple[str, str]], initial: object, **more: Any) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=list(choices), initial=initial, **more)


def line(label: str, initial: str | None, example: str = "", *, suggest: str = "", **more: Any) -> forms.CharField:
    """Make a field for one line of text. `suggest` is the id of a list of suggestions."""
    attrs = {"placeholder": example, "autocomplete": "off"} | ({"list": suggest} if suggest else {})
    return forms.CharField(label=label, initial=initial, widget=forms.TextInput(attrs), **more)
