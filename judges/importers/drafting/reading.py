"""The one reading of a file that `init` and the Upload page share: what each column is, and what is still in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.prose import near
from judges.contracts.schema import Dimension
from judges.importers.drafting import fields, judging, kinds, names, scoring, texts
from judges.importers.drafting.choices import EVERY, IGNORE, LABELS, RATER, Choices, Doubt
from judges.importers.drafting.dimensions import Scored, draft_dimension, note_strays
from judges.importers.drafting.judging import Judge
from judges.importers.drafting.people import pair_labels, peoples_scales
from judges.importers.drafting.survey import Column, Survey, is_within
from judges.importers.drafting.worksheet import Worksheet
from judges.importers.joining import JOINED
from judges.importers.options import ON_REQUEST, PARTS, SELF_MAPPING, Options
from judges.importers.rows import loosely
from judges.importers.tools.results import HUMAN, SCORES
from judges.scales import Scale

UNKNOWN_MODEL = "unknown-model"
OF_LABELS = (RATER, "note")


@dataclass
class Reading:
    survey: Survey
    choices: Choices
    fields: dict[str, str]  # Each field's column.
    roles: dict[str, str]  # Each column's role.
    judges: list[Judge]
    labels: dict[str, list[str]]  # People's columns, by dimension.
    label_scales: dict[str, Scale]  # By dimension, where people's is not the judge's.
    doubts: list[Doubt]
    left_out: dict[str, str]  # Why, by column.
    notes: list[str]

    @property
    def rubric(self) -> str:
        return self.choices.rubric or "quality"

    @property
    def surface(self) -> str:
        return self.choices.surface or names.slug(self.survey.file_name.partition(".")[0], "responses")

    @property
    def rater(self) -> str | None:
        return self.fields.get(RATER)

    def has_majorities(self, dimension: str) -> bool:
        """Say whether three or more people may have labelled one response, by column or by row."""
        raters = self.survey.columns[self.rater].values if self.rater in self.survey.columns else ()
        return max(len(self.labels.get(dimension, ())), len(raters)) > 2

    def facet(self, judge: Judge) -> str:
        """Name a judge's facet. Judges that score the same dimensions share one."""
        asked = [[(one.name, one.scale) for one in other.dimensions] for other in (*self.judges, judge)]
        place = asked.index(asked[-1])
        return f"{judge.dimensions[0].name}-{place + 1}" if place else "main"

    def cell(self, judge: Judge) -> str:
        return f"{judge.name}/{self.rubric}/{self.facet(judge)}/{self.surface}"

    def options(self, judge: Judge) -> Options:
        """Give the options that import a judge's calls as they were read. A joined file is the caller's to add."""
        maps = {name: column for name, column in self.fields.items() if name not in OF_LABELS}
        maps |= {"critique": judge.critique} if judge.critique else {}
        maps |= {f"{SCORES}{one.name}": one.column for one in judge.dimensions}
        from_rows = "model" in maps or any(c.models for c in self.survey.columns.values() if c.name in maps.values())
        if from_rows and (judge.model != judge.files_model or self.choices.maps.get("model") == ""):
            maps["model"] = ""
        return Options(
            model=None if maps.get("model") else judge.model or UNKNOWN_MODEL,
            mode=self.choices.mode or (None if "mode" in maps else "live"),
            maps=self._needed(maps, SELF_MAPPING),
            dates=self.choices.dates,
            decimal=self.choices.decimal,
            url=self.choices.url,
            this_judge_only=judge.shares_columns,
        )

    def label_maps_for(self, dimensions: Sequence[str]) -> dict[str, str]:
        """Give the maps that import people's labels on these dimensions; none if the file has no such labels."""
        labels = {
            f"{LABELS}{name}@{column}" if len(self.labels[name]) > 1 else f"{LABELS}{name}": column
            for name in dimensions
            for column in self.labels.get(name, ())
        }
        keys = ("id", *PARTS, *OF_LABELS)
        maps = {name: c for name, c in self.fields.items() if name in keys and not c.startswith(f"{JOINED}.")}
        like_a_dimension = {loosely(column) for column in self.survey.columns}
        unlabelled = {f"{LABELS}{d}": "" for d in dimensions if d not in self.labels and loosely(d) in like_a_dimension}
        return self._needed(maps, keys) | labels | unlabelled if labels else {}

    @property
    def label_maps(self) -> dict[str, str]:
        """Those of the first judge's cell. Labels describe responses, so they serve every judge of a question."""
        return self.label_maps_for(
            [one.name for one in self.judges[0].dimensions] if self.judges else list(self.labels)
        )

    def _needed(self, maps: dict[str, str], names: Sequence[str]) -> dict[str, str]:
        """Drop the maps that would map themselves, and stop any column from mapping itself against the reading."""
        alike: dict[str, list[str]] = {}
        for column in self.survey.columns:
            alike.setdefault(loosely(column), []).append(column)
        open_ended = [c for c in self.left_out if c.startswith(("tags.", "checks.")) and c.count(".") == 1]
        joined = [part for part in PARTS if loosely(f"{JOINED}.{part}") in alike]
        stopped = {
            name: ""
            for name in (*names, *open_ended)
            if name not in maps and (loosely(name) in alike or name in joined)
        }
        return {
            name: column for name, column in maps.items() if name in ON_REQUEST or alike.get(loosely(name)) != [column]
        } | stopped


def read(survey: Survey, choices: Choices, *, into: Sequence[Dimension] = (), labels_only: bool = False) -> Reading:
    """Read a file under a person's choices so far. `into` holds the dimensions of a cell that exists already."""
    sheet = Worksheet(survey, choices)
    fields.find_fields(sheet)
    texts.find_named_texts(sheet)
    scoring.find_people(sheet)
    judges: list[Judge] = []
    if labels_only:
        scoring.find_only_labels(sheet, into)
        paired = pair_labels(sheet, [dimension.name for dimension in into])
    else:
        judges, paired = _judges_of_a_cell(sheet, into) if into else _drafted_judges(sheet)
    texts.find_other_texts(sheet, required=not labels_only)
    scoring.ask_about_metrics(sheet)
    scales = {one.name: one.scale for judge in judges for one in judge.dimensions} | {d.name: d.scale for d in into}
    label_scales = peoples_scales(sheet, paired, scales)
    return Reading(
        survey,
        choices,
        fields={name: c for name, c in sheet.maps.items() if c and not name.startswith((SCORES, LABELS))},
        roles={column: sheet.roles.get(column, IGNORE) for column in survey.columns},
        judges=judges,
        labels={name: [column.name for column in columns] for name, columns in paired.items()},
        label_scales=label_scales,
        doubts=sorted(sheet.doubts, key=lambda doubt: doubt.key.startswith(("scale:", "good:", "mark:", "people:"))),
        left_out=_left_out(sheet),
        notes=survey.notes + sheet.notes,
    )


def _drafted_judges(sheet: Worksheet) -> tuple[list[Judge], dict[str, list[Column]]]:
    scoring.find_scores(sheet)
    named = judging.name_scores(sheet)
    for name in (name for name in (*sheet.choices.scores, *sheet.choices.people) if name not in (EVERY, *named)):
        sheet.notes.append(f"There is no score {name!r}, so what was said of it is not used.{near(name, named)}")
    paired = pair_labels(sheet, list(named))
    scored: list[Scored] = []
    for name, columns in named.items():
        shared = draft_dimension(sheet, name, columns, paired.get(name, []))
        scored += (replace(shared, column=column.name, values=column.values) for column in columns)
    _finish(sheet, scored)
    return judging.group_judges(sheet, scored), paired


def _judges_of_a_cell(sheet: Worksheet, into: Sequence[Dimension]) -> tuple[list[Judge], dict[str, list[Column]]]:
    scored = judging.match_scores(sheet, into)
    _finish(sheet, scored)
    return [judging.single_judge(sheet, scored)] if scored else [], pair_labels(sheet, [one.name for one in into])


def _finish(sheet: Worksheet, scored: Sequence[Scored]) -> None:
    for one in scored:
        note_strays(sheet, one)
    columns = [sheet.column(one.column) for one in scored]
    fields.find_producer(sheet, judge_is_named=any(column.models or scoring.model_in(column) for column in columns))


def _left_out(sheet: Worksheet) -> dict[str, str]:
    """Say why each column is left out. What is inside one that is used, or is left out whole, goes without saying."""
    used = {column for column, role in sheet.roles.items() if role != IGNORE}
    holders = {column[:end] for column in used for end, character in enumerate(column) if character == "."}
    unused = {name for name in sheet.survey.columns if name not in used and name not in holders}
    whole = used | unused
    return {
        name: sheet.left_out.get(name) or _why_left_out(sheet, column)
        for name, column in sheet.survey.columns.items()
        if name in sheet.left_out or (name in unused and not (column.is_item or is_within(name, whole)))
    }


def _why_left_out(sheet: Worksheet, column: Column) -> str:
    if sheet.survey.from_a_tool and column.name.startswith(HUMAN):
        return "people's overrides, which are a biased sample"
    if texts.is_critique(column):
        return "another critique"
    return kinds.why_never_a_score(column, sheet.survey.rows) or "nothing shows that it is a judge's score"
