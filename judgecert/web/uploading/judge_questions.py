"""Questions that a file cannot answer: who the judge is, what it was asked, and which end of its scale is good."""

from typing import NamedTuple

from django import forms
from django.core.validators import RegexValidator
from django.forms.boundfield import BoundField

from core import limits
from core.prose import shorten
from core.validation import SLUG
from judgecert.uploads.drafts import Draft
from judgecert.uploads.summary import MODES
from judgecert.web.uploading.form import QuestionForm, at, key_of, line, menu
from judgecert.web.uploading.scales import ScaleView, ask_scale
from judges.importers.drafting.choices import EVERY, JudgeChoices
from judges.importers.drafting.dimensions import Scored
from judges.importers.drafting.judging import Judge
from judges.importers.drafting.reading import Reading
from judges.models import Surface

IS_NAME = RegexValidator(rf"^{SLUG}\Z", "Use lower-case letters, digits, dots and dashes, with no spaces.")


class JudgeView(NamedTuple):
    judge: Judge
    model: BoundField
    prompt: BoundField | None


class ScoreView(NamedTuple):
    scored: Scored
    question: BoundField | None  # None where the cell has settled it, and likewise the scale.
    scale: ScaleView | None


def ask_judges(form: QuestionForm, draft: Draft, reading: Reading) -> list[JudgeView]:
    if not reading.judges:
        return []
    if draft.holds == "calls" and "mode" not in reading.fields:
        modes = list(MODES.items())[: None if draft.cell else 2]
        why = "Only real traffic is evidence, and gives rates. Say so only if no row was left out for its score."
        mode = menu("These rows are", modes, reading.choices.mode or "live", widget=forms.RadioSelect, help_text=why)
        form.ask("mode", mode, at("reading", "mode"), section="mode")
    judges = [] if draft.goes_to_several else {judge.key: judge for judge in reading.judges}.values()
    return [
        JudgeView(judge, _ask_model(form, draft, judge, reading), _ask_prompt(form, draft, judge)) for judge in judges
    ]


def ask_scores(form: QuestionForm, draft: Draft, reading: Reading) -> list[ScoreView]:
    by_name: dict[str, Scored] = {}
    for one in (one for judge in reading.judges for one in judge.dimensions):
        by_name.setdefault(one.name, one)
    if draft.cell:
        return [ScoreView(one, None, None) for one in by_name.values()]
    views = []
    for name, one in by_name.items():
        why = "Reviewers are asked this about each response. Word it so that yes means the response is good."
        field = line("The question", one.question, "Is the answer supported by the source?", help_text=why)
        setter, needed = at("reading", "scores", name, "question"), "Say what the judge was asked."
        question = form.ask(f"question_{key_of(name)}", field, setter, needed=needed)
        views.append(ScoreView(one, question, ask_scale(form, "scores", name, one.scale, support=one.support)))
    return views


def ask_names(form: QuestionForm, reading: Reading) -> None:
    """Ask what the new cells are called. A name that is left empty is made from the file."""
    said, judges = form.answers.reading, {judge.key: judge for judge in reading.judges}
    for key, judge in judges.items():
        label = f"The judge{_which(judge, reading)}"
        field = _name(
            label, said.judges.get(key, JudgeChoices()).name, judge.name if judge.model else "after its model"
        )
        form.ask(f"name_{key_of(key)}", field, at("reading", "judges", key, "name"), section="names")
    form.ask("rubric", _name("The rubric", said.rubric, reading.rubric), at("reading", "rubric"), section="names")
    why = "One place where responses are made. Judges on a surface can be compared."
    surface = _name("The surface", said.surface, reading.surface, suggest="surfaces", help_text=why)
    form.suggestions["surfaces"] = list(Surface.objects.order_by("name").values_list("name", flat=True))
    form.ask("surface", surface, at("reading", "surface"), section="names")
    why = "Such as the refund policy, or the retrieved passages. A grant needs one."
    grounding = line("What the judge checks against", said.grounding, help_text=why, max_length=limits.NOTE_CHARACTERS)
    form.ask("grounding", grounding, at("reading", "grounding"), section="names")


def _which(judge: Judge, reading: Reading) -> str:
    """Tell a judge from the file's others, in words to follow a label."""
    if len({one.key for one in reading.judges}) == 1:
        return ""
    return f" ({shorten((judge.shares_columns and judge.files_model) or judge.dimensions[0].column)})"


def _ask_model(form: QuestionForm, draft: Draft, judge: Judge, reading: Reading) -> BoundField:
    label, why = (
        f"The judge's model{_which(judge, reading)}",
        "As its vendor reports it back, with the date or version.",
    )
    if draft.cell and draft.holds == "calls":
        form.suggestions["models"] = [draft.cell.identity.model]
        why = f"The cell's judge is {draft.cell.identity.model}. Calls from another are kept, but do not count."
    elif draft.cell:
        label = "The new model"
    example = "" if draft.cell else "gpt-4o-2024-08-06"
    model, column = judge.model, judge.dimensions[0].column
    if model and model in column and not _is_said(draft, judge):
        why = f"{why} A column's name may not say enough."
        model = model if any(map(str.isdigit, model)) else None  # "GPT" names no model.
    field = line(label, model, example, suggest="models", help_text=why, max_length=limits.NAME_CHARACTERS)
    setter = at("reading", "judges", judge.key, "model")
    return form.ask(f"model_{key_of(judge.key)}", field, setter, needed="Say which model gave these scores.")


def _is_said(draft: Draft, judge: Judge) -> bool:
    return any(one.model for key, one in draft.answers.reading.judges.items() if key in (EVERY, judge.key))


def _ask_prompt(form: QuestionForm, draft: Draft, judge: Judge) -> BoundField | None:
    if draft.cell:
        return None
    why = "Optional. Adding it later makes a new judge, whose evidence starts again."
    field = Prompt(label="Its prompt", initial=judge.prompt, help_text=why, widget=forms.Textarea({"rows": 1}))
    return form.ask(f"prompt_{key_of(judge.key)}", field, at("reading", "judges", judge.key, "prompt"))


class Prompt(forms.CharField):
    """Text that is hashed, so it keeps its spaces, and loses the carriage returns that a browser adds."""

    def to_python(self, value: object) -> str:
        return str(value or "").replace("\r\n", "\n")


def _name(label: str, initial: str | None, default: str, **more: str) -> forms.CharField:
    return line(label, initial, default, max_length=64, validators=[IS_NAME], **more)
