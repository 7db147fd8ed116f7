"""The page on which an operator sees how their file is read, and corrects it."""

from contextlib import ExitStack
from typing import Any

from django import forms
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from core import limits
from core.errors import Refusal
from core.validation import load_json, validated
from judgecert.uploads import stages
from judgecert.uploads.answers import Answers
from judgecert.uploads.drafts import Draft, draft, plan_for
from judgecert.uploads.memory import memo_of, recall
from judgecert.uploads.models import Upload
from judgecert.uploads.outcomes import WARNING
from judgecert.uploads.sight import Sight, sighted
from judgecert.uploads.storage import keep_joined
from judgecert.web.uploading.questionnaire import Questionnaire
from judgecert.web.uploading.showing import show
from judges.importers.drafting.extremes import extremes


class JoinForm(forms.Form):
    joined = forms.FileField(
        label="A second file that holds the responses",
        required=False,
        error_messages={"empty": "That file is empty."},
        widget=forms.FileInput({"data-most-bytes": limits.BODY_BYTES}),
    )
    unjoin = forms.BooleanField(required=False)


def choose(request: HttpRequest, upload: Upload) -> HttpResponseBase:
    """The form carries the answers that it was drawn from, so a page of any age is read as its user saw it."""
    posted = request.POST.get("answers") if request.method == "POST" else None
    answers = validated(Answers, load_json(posted) if posted else upload.choices or {"cell": upload.into or None})
    with ExitStack() as files:
        sight = files.enter_context(sighted(upload, answers.layout))
        if not posted:
            return _show(request, upload, Questionnaire(_draft(sight, answers)), JoinForm(), trouble=upload.trouble)
        form, join = Questionnaire(draft(sight, answers), request.POST), JoinForm(request.POST, request.FILES)
        if form.errors or join.errors:
            return _show(request, upload, form, join, error="Something below needs correcting.")
        try:
            said = form.answered()
            if (rejoined := _change_joined(upload, join, said)) or said.layout != answers.layout:
                said = rejoined or said
                sight = files.enter_context(sighted(upload, said.layout))
            drafted = _draft(sight, said)
            if drafted.trouble and not sight.trouble:
                raise drafted.trouble
            stages.save_choices(upload, drafted.answers.model_dump(exclude_defaults=True))
            if "check" in request.POST and "HX-Request" not in request.headers:
                return _check(request, upload, drafted)
        except Refusal as refusal:
            return _show(request, upload, form, join, error=refusal.cause)
        return _show(request, upload, Questionnaire(drafted), JoinForm())


def _draft(sight: Sight, answers: Answers) -> Draft:
    """Read the file as the last one like it was read, unless that has been tried or no longer fits."""
    if answers.recalled is not None or not sight.survey:
        return draft(sight, answers)
    recalled = draft(sight, recall(sight, answers))
    return draft(sight, answers.model_copy(update={"recalled": False})) if recalled.trouble else recalled


def _change_joined(upload: Upload, join: JoinForm, answers: Answers) -> Answers | None:
    """Keep or remove the second file, and give the answers that hold afterwards; None if nothing has changed."""
    file, had_one = join.cleaned_data["joined"], bool(upload.joined_name)
    if not (file or join.cleaned_data["unjoin"]):
        return None
    keep_joined(upload, file)
    answers = answers.about_other_columns() if had_one else answers
    unmatched = answers.layout.model_copy(update={"our_key": None, "their_key": None})
    return answers.model_copy(update={"layout": unmatched, "recalled": None if file else False})


def _check(request: HttpRequest, upload: Upload, drafted: Draft) -> HttpResponseBase:
    form = Questionnaire(drafted, Questionnaire(drafted).as_drawn())
    form.insist()
    if form.lacks or form.errors or not drafted.reading:
        return _show(request, upload, form, JoinForm(), error=form.lacks or "A few answers are still needed, below.")
    plan = plan_for(drafted, drafted.reading)
    plan.memo = None if plan.preview else memo_of(drafted, drafted.reading, plan)
    stages.check(upload, plan)
    return redirect(upload)


def _show(request: HttpRequest, upload: Upload, form: Questionnaire, join: JoinForm, **notes: str) -> HttpResponseBase:
    sight, reading = form.draft.sight, form.draft.reading
    context: dict[str, Any] = {"form": form, "join": join, "draft": form.draft, "reading": reading}
    context["answers"] = form.answers.model_dump_json(exclude_defaults=True)
    if reading:
        context["extremes"] = extremes(sight.table, reading, sight.join)
        context["remarks"] = [remark.removeprefix(WARNING) for remark in sight.table.remarks] + reading.notes
    return show(request, upload, "upload/choosing.html", context | notes, status=400 if "error" in notes else 200)
