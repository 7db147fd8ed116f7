"""The fields that describe a scale, whether a judge's or people's."""

from functools import partial
from typing import Any, NamedTuple

from django import forms
from django.forms.boundfield import BoundField

from core.errors import Refusal
from judgecert.web.uploading.form import QuestionForm, Said, at, key_of, menu
from judges.importers.drafting.dimensions import good_end
from judges.scales import BooleanScale, LabelScale, NumberScale, Scale

KINDS = {"number": "Numbers", "boolean": "True or false", "label": "Words"}
LARGEST = 1e15


class ScaleView(NamedTuple):
    shape: list[BoundField]
    good: BoundField | None


def ask_scale(form: QuestionForm, whose: str, name: str, scale: Scale, *, support: str) -> ScaleView:
    """Ask about the scale at `reading[whose][name]`. Its good end is left open unless something supports it."""
    path, key = ("reading", whose, name), f"{whose}_{key_of(name)}"
    shape = [ask_kind(form, whose, name, scale, KINDS, scale.type)]
    if isinstance(scale, NumberScale):
        ends = partial(_give_ends, form, key, path)
        for part, label, value, setter in (
            ("min", "Lowest", scale.min, ends),
            ("max", "Highest", scale.max, ends),
            ("mark", "Passes from" if scale.higher_is_better else "Passes up to", scale.mark, at(*path, "pass_mark")),
        ):
            field = Number(label=label, initial=value, min_value=-LARGEST, max_value=LARGEST)
            shape.append(form.ask(f"{key}_{part}", field, setter))
    good = _good_field(scale, good_end(scale) if support else [])
    good.help_text = f"Preset because {support}." if support and not _said(form, whose, name) else ""
    needed = "Say which are good. The file cannot tell."
    return ScaleView(shape, form.ask(f"{key}_good", good, partial(_give_good, form, key, path, scale), needed=needed))


def ask_kind(form: QuestionForm, whose: str, name: str, scale: Scale, kinds: dict[str, str], now: str) -> BoundField:
    """Ask what kind of scale it is. A change starts the rest afresh, as numbers on `scale` if that has any."""
    numbers = _range(scale.min, scale.max) if isinstance(scale, NumberScale) else "0..1" if now == "boolean" else "1..5"

    def put(said: Said, kind: str) -> None:
        chosen = said["reading"][whose].setdefault(name, {})
        chosen.update(scale={"number": numbers, "boolean": "boolean", "label": "labels"}.get(kind), good=None)
        chosen["pass_mark"] = None

    return form.ask(f"{whose}_{key_of(name)}_kind", menu("Scale", kinds.items(), now), put)


class Number(forms.FloatField):
    def prepare_value(self, value: Any) -> Any:
        return _plain(value) if isinstance(value, float) else value


def _good_field(scale: Scale, good: list[str]) -> forms.Field:
    if isinstance(scale, LabelScale):
        labels, boxes = [(label, label) for label in scale.labels], forms.CheckboxSelectMultiple
        return forms.MultipleChoiceField(label="Which of these pass?", choices=labels, initial=good, widget=boxes)
    if isinstance(scale, BooleanScale):
        ends = {"true": "True, yes or 1 is good", "false": "False, no or 0 is good"}
    else:
        ends = {"high": f"High: {scale.max:g} is best", "low": f"Low: {scale.min:g} is best"}
    return menu("Which end is good?", ends.items(), next(iter(good), None), widget=forms.RadioSelect)


def _said(form: QuestionForm, whose: str, name: str) -> bool:
    chosen = getattr(form.answers.reading, whose).get(name)
    return bool(chosen and chosen.good)


def _give_ends(form: QuestionForm, key: str, path: tuple[str, ...], said: Said, _: object) -> None:
    low, high = (form.cleaned_data[f"{key}_{end}"] for end in ("min", "max"))
    if low is None or high is None or low >= high:
        raise Refusal("invalid_choice", "A scale needs both its ends, with the highest above the lowest.")
    if f"{key}_kind" not in form.changed_data:
        at(*path, "scale")(said, _range(low, high))


def _give_good(
    form: QuestionForm, key: str, path: tuple[str, ...], scale: Scale, said: Said, good: str | list[str]
) -> None:
    if f"{key}_kind" in form.changed_data:
        return
    if isinstance(scale, LabelScale):
        at(*path, "scale")(said, "labels")  # People's true and false are shown as labels.
    at(*path, "good")(said, [good] if good and isinstance(good, str) else good)


def _range(low: float, high: float) -> str:
    return f"{_plain(low)}..{_plain(high)}"


def _plain(number: float) -> str:
    return f"{number:.12f}".rstrip("0").removesuffix(".")
