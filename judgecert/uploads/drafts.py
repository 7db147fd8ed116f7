"""A file as it reads under an operator's answers, and the plan that follows from that."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from itertools import count

from certification.imports.options import LabelOptions
from core.errors import Refusal
from core.validation import validated
from judgecert.uploads.answers import Answers
from judgecert.uploads.plans import Calls, Labels, Plan
from judgecert.uploads.sight import Sight
from judgecert.uploads.summary import understood
from judges.cells import find_cell
from judges.importers.drafting.choices import IGNORE, LABEL, RATER, Choices, JudgeChoices
from judges.importers.drafting.judging import Judge as DraftedJudge
from judges.importers.drafting.names import slug
from judges.importers.drafting.reading import Reading, read
from judges.importers.drafting.survey import Survey
from judges.importers.drafting.writing import contract
from judges.importers.options import PARTS
from judges.models import Cell, Judge, Rubric, Surface

OF_THE_FILE = {"mode", "dates", "decimal", "join_on", "url"}  # The options that all of a file's judges share.
FOR_LABELS = (IGNORE, LABEL, RATER, "note", "id", *PARTS)  # The roles that an import of labels has a use for.


@dataclass
class Draft:
    """Where there is `trouble`, there is no reading."""

    sight: Sight
    answers: Answers
    cell: Cell | None = None
    reading: Reading | None = None
    trouble: Refusal | None = None
    holds: str = "calls"

    @property
    def seems_labels_alone(self) -> bool:
        return bool(self.reading and not self.reading.judges and LABEL in self.reading.roles.values())

    @property
    def left_out(self) -> dict[str, str]:
        """Why each column that will not be imported is left out."""
        if not self.reading:
            return {}
        fields = self.reading.fields.items() if self.holds == "labels" else ()
        unused = {column: "labels do not need it" for name, column in fields if name not in FOR_LABELS}
        return self.reading.left_out | unused

    @property
    def goes_to_several(self) -> bool:
        """Whether the file goes to all the cells that the last one like it did."""
        return bool(self.answers.last_calls) and self.holds == "calls" and not self.answers.only_this_cell


def draft(sight: Sight, answers: Answers) -> Draft:
    made = Draft(sight, answers, trouble=sight.trouble)
    try:
        made.cell = find_cell(answers.cell) if answers.cell else None
        made.holds = answers.holds if made.cell and answers.holds else "calls"
        if sight.survey and made.cell:
            into = made.cell.identity.dimensions
            made.reading = read(sight.survey, answers.reading, into=into, labels_only=made.holds == "labels")
            if not answers.holds and made.seems_labels_alone:
                made.holds, made.reading = "labels", read(sight.survey, answers.reading, into=into, labels_only=True)
        elif sight.survey:
            made.reading = _under_free_names(sight.survey, answers.reading)
    except Refusal as refusal:
        made.trouble = refusal
    return made


def plan_for(draft: Draft, reading: Reading) -> Plan:
    plan = Plan(source=draft.answers.layout.source, left_out=list(draft.left_out))
    calls = [_calls(draft, reading, judge) for judge in reading.judges]
    if draft.holds == "preview":
        plan.preview = calls[0].model_copy(update={"model": reading.judges[0].model})
        return plan
    if draft.goes_to_several:
        calls = [last.model_copy(update=calls[0].model_dump(include=OF_THE_FILE)) for last in draft.answers.last_calls]
        plan.left_out = [name for name in plan.left_out if not any(name in one.maps.values() for one in calls)]
    plan.calls, plan.contract = calls, "" if draft.cell else contract(reading)
    if draft.cell:
        asked = {draft.cell.name: [one.name for one in draft.cell.identity.dimensions]}
    else:  # Labels describe responses, so one import serves all the judges of a facet.
        firsts = {reading.facet(judge): judge for judge in reversed(reading.judges)}.values()
        asked = {reading.cell(judge): [one.name for one in judge.dimensions] for judge in firsts}
    plan.labels = [
        _labels(draft, reading, cell, names) for cell, names in asked.items() if reading.labels.keys() & names
    ]
    plan.understood = list(understood(reading, plan.calls))
    return plan


def raters_in(draft: Draft, reading: Reading) -> list[str]:
    """List the raters that the file names: by column, by row, or as a labelling tool does."""
    columns = [column for same in reading.labels.values() for column in same]
    by_column = [column for same in reading.labels.values() if len(same) > 1 for column in same]
    by_row = reading.survey.columns[reading.rater].sample.values() if reading.rater else ()
    by_tool = (one.rater for row in draft.sight.table.sample for c in columns for one in row.ratings.get(c, ()))
    return list(dict.fromkeys(filter(None, [*by_column, *by_row, *by_tool])))


def _calls(draft: Draft, reading: Reading, judge: DraftedJudge) -> Calls:
    options = {name: value for name, value in asdict(reading.options(judge)).items() if name in Calls.model_fields}
    options["cell"] = draft.cell.name if draft.cell else reading.cell(judge)
    options["join_on"] = draft.answers.layout.join_on if draft.sight.join else None
    return validated(Calls, options | {"fingerprint": draft.answers.fingerprint if draft.cell else None})


def _labels(draft: Draft, reading: Reading, cell: str, dimensions: list[str]) -> Labels:
    answers, raters = draft.answers, raters_in(draft, reading)
    options = LabelOptions(
        maps=reading.label_maps_for(dimensions),
        reviewer=answers.reviewer,
        raters={rater: user for rater, user in answers.raters.items() if rater in raters},
        add_reviewers=True,
        scales={name: scale for name, scale in reading.label_scales.items() if name in dimensions},
        majority=answers.majority,
        attested=answers.attested,
    )
    return Labels(cell=cell, options=options)


def _under_free_names(survey: Survey, choices: Choices) -> Reading:
    """Read a file for new cells. Whatever the operator has not named gets a name that nothing on the site has."""
    first = read(survey, choices)
    taken, judges = set(Judge.objects.values_list("name", flat=True)), {}
    taken.update(one.name for one in choices.judges.values() if one.name)
    for key, judge in {judge.key: judge for judge in first.judges}.items():
        judges[key] = JudgeChoices(name=(name := _free(slug(judge.model or "", "judge"), taken)))
        taken.add(name)
    free = Choices(
        judges=judges,
        rubric=_free(first.rubric[:56], set(Rubric.objects.values_list("name", flat=True))),
        surface=_free(first.surface[:56], set(Surface.objects.values_list("name", flat=True))),
    )
    return read(survey, free.merged(choices))


def _free(name: str, taken: Collection[str]) -> str:
    return name if name not in taken else next(f"{name}-{n}" for n in count(2) if f"{name}-{n}" not in taken)
