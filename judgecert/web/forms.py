"""The form behind every act. It gives back what was typed, and says what has changed since its page was drawn."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, cast

from django import forms
from django.contrib import messages
from django.core import signing
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from core import limits
from core.errors import Refusal
from core.ledger.writing import tip
from judgecert.web.changes import changes_since

Answers = dict[str, Any]
NO_ENTRIES = Q(pk__in=[])


class TextField(forms.CharField):
    """Text of several lines, with the line ends that were typed rather than those that a browser sends."""

    widget = forms.Textarea(attrs={"rows": 2})

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")


def note_field(label: str, *, required: bool = False) -> TextField:
    return TextField(label=label, required=required, max_length=limits.NOTE_CHARACTERS)


def id_field(*, required: bool = True) -> forms.IntegerField:
    return forms.IntegerField(widget=forms.HiddenInput, required=required, min_value=0, max_value=10**18)


def answer_field(*answers: str) -> forms.ChoiceField:
    """Take the value of whichever button was pressed."""
    return forms.ChoiceField(choices={answer: answer for answer in answers}, widget=forms.HiddenInput)


class ActForm(forms.Form):
    """A form that is bound on a POST.

    Its hidden fields say what the person saw, so they are always drawn from `initial`, never from what was sent.
    `about` selects the ledger entries that bear on the act, and `facts` names figures that its page shows. Both only
    explain a refusal: the rule that is called must itself refuse what has moved.
    """

    enter_sends = False
    seen = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(
        self,
        request: HttpRequest,
        *,
        about: Q = NO_ENTRIES,
        facts: Mapping[str, int | str] | None = None,
        initial: Answers | None = None,
        key: str = "",
        sent: bool = True,
    ) -> None:
        """`key` tells apart the forms of one page, and `sent` is false for those that a POST did not come from."""
        self.request, self.about, self.facts, self.key = request, about, dict(facts or {}), key
        self.status = 200
        seen = signing.dumps([self.last_entry(request), self.facts], salt="seen")
        data, files = (request.POST, request.FILES) if sent and request.method == "POST" else (None, None)
        super().__init__(data, files, initial={"seen": seen, **(initial or {})}, auto_id=f"{key or 'id'}-%s")

    @staticmethod
    def last_entry(request: HttpRequest) -> int:
        """Read the ledger's tip once a request, however many forms its page has."""
        if "last_entry" not in vars(request):
            vars(request)["last_entry"] = tip()[0]
        return int(vars(request)["last_entry"])

    def offer(self, name: str, choices: Mapping[Any, str]) -> None:
        cast(forms.ChoiceField, self.fields[name]).choices = list(choices.items())

    def attempt(self, act: Callable[[Answers], HttpResponse | None]) -> HttpResponse | None:
        """Do the act if the form was sent and is valid. If it is refused, the form holds why."""
        if self.is_valid():
            try:
                return act(self.cleaned_data)
            except Refusal as refusal:
                self.refuse(refusal.cause, refusal.status)
        elif self.is_bound:
            self.status = 400
        return None

    def refuse(self, why: str, status: int = 409) -> None:
        self.add_error(None, why)
        self.status = status

    def page(self, template: str, context: Mapping[str, Any]) -> HttpResponse:
        return render(self.request, template, {**context, "form": self, "act": self}, status=self.status)

    def too_late(self, why: str, *, back: str) -> HttpResponse:
        """Answer for an act that can no longer be done."""
        if not self.is_bound:
            # The tag tells drafts.js where to look for text that was typed.
            messages.info(self.request, why, extra_tags=self.request.get_full_path())
            return redirect(back)
        self.errors.clear()
        self.refuse(why)
        return self.page("forms/too_late.html", {"back": back})

    @property
    def carried(self) -> list[tuple[str, Any]]:
        return [(field.name, field.initial) for field in self.hidden_fields() if field.initial is not None]

    @property
    def faults(self) -> list[str]:
        unreadable = any(field.errors for field in self.hidden_fields())
        return [
            *map(str, self.non_field_errors()),
            *(f"{str(one.label).rstrip('?.')}: {error}" for one in self.visible_fields() for error in one.errors),
            *["The page was out of date. Read it again."] * unreadable,
        ]

    @property
    def typed(self) -> list[forms.BoundField]:
        return [one for one in self.visible_fields() if isinstance(one.field, TextField) and one.data]

    @cached_property
    def changes(self) -> list[str]:
        try:
            entry, facts = signing.loads(self.data.get("seen", ""), salt="seen")
        except signing.BadSignature:
            return []
        return changes_since(entry, self.about, then=facts, now=self.facts)

    @property
    def has_moved(self) -> bool:
        """Whether the page now shows something else. A refusal for any cause draws it afresh."""
        return any(self.data.get(name) not in (None, str(value)) for name, value in self.carried if name != "seen")
