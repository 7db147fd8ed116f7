"""Questions about people's labels: whose they are, what scale they are on, and how disagreements are settled."""

from django import forms
from django.core.validators import RegexValidator

from core.accounts.roles import Role
from core.accounts.users import NAME
from core.models import User
from core.prose import shorten
from judgecert.uploads.drafts import Draft, raters_in
from judgecert.web.uploading.form import QuestionForm, at, key_of, line
from judgecert.web.uploading.scales import KINDS, ScaleView, ask_kind, ask_scale
from judges.importers.drafting.reading import Reading

MOST_RATERS = 12  # That can be matched to users here.
IS_USER = RegexValidator(rf"^(?:{NAME.pattern})\Z", "A user's name is letters, digits and . _ @ + -, with no spaces.")
LIKE_THE_JUDGE = {"": "Pass and fail, or the judge's scale"}


def ask_people(form: QuestionForm, draft: Draft, reading: Reading) -> dict[str, ScaleView]:
    """Ask about the file's labels, and return the fields of their scale on each dimension."""
    answers, raters = draft.answers, raters_in(draft, reading)
    users = User.objects.filter(is_active=True).order_by("name")
    form.suggestions["reviewers"] = [user.name for user in users if user.holds(Role.REVIEWER)]
    if raters:
        label, needed, why = "Who gave any labels that name nobody?", "", "Only needed if there are such labels."
    else:
        label, needed = "Whose labels are they?", "Name the person, or the team, who gave these labels."
        why = "A name that is new is added as a reviewer, with no password."
    reviewer = line(label, answers.reviewer, suggest="reviewers", help_text=why, validators=[IS_USER])
    form.ask("reviewer", reviewer, at("reviewer"), section="raters" if raters else "people", needed=needed)
    for rater in raters[:MOST_RATERS]:
        label = f"{shorten(rater, 40)} is the user"
        user = line(label, answers.raters.get(rater), "of that name", suggest="reviewers", validators=[IS_USER])
        form.ask(f"rater_{key_of(rater)}", user, at("raters", rater), section="raters")
    if len(raters) > 1:
        why = "Otherwise each disagreement waits for an approver. So does a tie."
        majority = forms.BooleanField(label="Settle disagreements by majority", initial=answers.majority, help_text=why)
        form.ask("majority", majority, at("majority"), section="promises")
    why = "Labels that repeat a judge almost throughout are held, unless you attest them. Your name goes on record."
    attest = forms.BooleanField(label="I attest that people made these labels", initial=answers.attested, help_text=why)
    form.ask("attested", attest, at("attested"), section="promises")
    return {
        name: _ask_their_scale(form, draft, reading, name) for name in reading.labels if not _in_doubt(reading, name)
    }


def _in_doubt(reading: Reading, name: str) -> bool:
    """Say whether the reading is asking about this scale itself."""
    return any(doubt.key == f"people:{name}" for doubt in reading.doubts)


def _ask_their_scale(form: QuestionForm, draft: Draft, reading: Reading, name: str) -> ScaleView:
    if own := reading.label_scales.get(name):
        return ask_scale(form, "people", name, own, support="the column's name or its words say so")
    dimensions = draft.cell.identity.dimensions if draft.cell else [d for j in reading.judges for d in j.dimensions]
    judges = next(one.scale for one in dimensions if one.name == name)
    return ScaleView([ask_kind(form, "people", name, judges, LIKE_THE_JUDGE | KINDS, "")], None)
