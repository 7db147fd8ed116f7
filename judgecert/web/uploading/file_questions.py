"""Questions about the file as a whole: where it goes, and how its rows are laid out."""

from collections.abc import Sequence

from django import forms
from django.core.validators import RegexValidator

from core.encodings import WINDOWS
from core.prose import count, shorten
from core.validation import SHA256
from judgecert.uploads.drafts import Draft
from judgecert.web.uploading.form import QuestionForm, Said, Setter, at, line, menu
from judges.importers.drafting.choices import SCORE
from judges.importers.pivoting import NO_PIVOT
from judges.importers.rows import in_a_list
from judges.models import Cell

AUTOMATIC = ("", "Work it out")
HOLDS = {
    "calls": "The judge's scores, with or without people's labels",
    "labels": "People's labels alone",
    "preview": "A new model's scores on the frame, to preview",
}
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    WINDOWS: "Western European (Windows-1252)",
    "mac_roman": "Western European (Mac)",
    "cp1250": "Central European (Windows-1250)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8_r": "Cyrillic (KOI8-R)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp874": "Thai (Windows-874)",
    "cp1258": "Vietnamese (Windows-1258)",
    "cp932": "Japanese (Shift JIS)",
    "euc_jp": "Japanese (EUC-JP)",
    "cp949": "Korean (EUC-KR)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "cp950": "Traditional Chinese (Big5)",
}
MOST_LISTED = 500
PIVOT = "pivot"  # The key of the doubt whether a column names metrics.


def ask_destination(form: QuestionForm, draft: Draft) -> None:
    answers, cells = draft.answers, Cell.objects.order_by("name").values_list("name", "name")
    if cells or answers.cell:
        field = menu("Import into", [("", "A new cell"), *cells], answers.cell)
        form.ask("cell", field, at("cell"), section="destination")
    if draft.cell:
        form.ask("holds", menu("The file holds", HOLDS.items(), draft.holds), at("holds"), section="destination")
    if answers.last_calls and draft.holds == "calls":
        others = [one.cell for one in answers.last_calls if one.cell != answers.cell]
        label = f"Leave out the {count(len(others), 'other cell')} that the last such file went to"
        only = forms.BooleanField(label=label, initial=answers.only_this_cell, help_text=", ".join(others))
        form.ask("only_this_cell", only, at("only_this_cell"), section="destination")


def ask_layout(form: QuestionForm, draft: Draft) -> None:
    """Ask in the open what the file has left in doubt. The rest is folded away, under "more"."""
    table, layout, trouble = draft.sight.table, draft.answers.layout, draft.sight.trouble
    open_choice = trouble.extra.get("choice") if trouble else None

    def place(choice: str, is_unusual: object) -> str:
        return "layout" if is_unusual or choice == open_choice else "more"

    sheets = trouble.extra["options"] if trouble and open_choice == "sheet" else table.sheets
    if len(sheets) > 1 or layout.sheet:
        field = menu("Sheet", [("", "Choose one"), *zip(sheets, sheets, strict=True)], table.sheet)
        form.ask("sheet", field, at("layout", "sheet"), section="layout")
    if table.encoding or open_choice == "encoding":
        section = place("encoding", layout.encoding or table.encoding == WINDOWS)
        field = menu("Encoding", [AUTOMATIC, *ENCODINGS.items()], layout.encoding)
        form.ask("encoding", field, at("layout", "encoding"), section=section)
    if table.header_line or layout.header or open_choice == "header":
        label, line_number = "The line that names the columns", layout.header or table.header_line
        number = forms.IntegerField(label=label, min_value=1, max_value=10**6, initial=line_number)
        form.ask("header", number, at("layout", "header"), section=place("header", line_number != 1))
    pivot = None if trouble else table.pivoted
    if layout.metric_column or pivot or not (trouble or table.tool):
        _ask_pivot(form, draft, place("pivot", layout.metric_column or pivot or _may_name_metrics(draft)))


def ask_spellings(form: QuestionForm, draft: Draft) -> None:
    said = draft.answers.reading
    dates = menu("03/04/2026 means", [AUTOMATIC, ("dmy", "3 April"), ("mdy", "March 4")], said.dates)
    form.ask("dates", dates, at("reading", "dates"), section="layout" if said.dates else "more")
    marks = [AUTOMATIC, ("comma", "A little over one"), ("point", "Over a thousand")]
    decimal = menu("1,234 means", marks, said.decimal)
    form.ask("decimal", decimal, at("reading", "decimal"), section="layout" if said.decimal else "more")
    if draft.cell and draft.holds == "calls":
        why = "Needed once the cell's judge has changed, to show which version made these calls."
        is_digest = RegexValidator(SHA256, "A fingerprint is 64 hexadecimal digits.")
        current, given = draft.cell.identity.fingerprint, draft.answers.fingerprint
        field = line("The judge's fingerprint", given, suggest="fingerprints", help_text=why, validators=[is_digest])
        form.suggestions["fingerprints"] = [current]
        section = "layout" if given or draft.cell.needs_fingerprint else "more"
        form.ask("fingerprint", field, at("fingerprint"), section=section)


def ask_for_responses(form: QuestionForm, draft: Draft) -> None:
    """Ask where the responses are, for a file that holds only scores."""
    sight, layout = draft.sight, draft.answers.layout
    if sight.joined_columns:
        ours, theirs = (sight.join.key, sight.join.their_key) if sight.join else (None, None)
        for name, label, columns, found in (
            ("our_key", "Match this file's column", sight.table.columns, ours),
            ("their_key", "With the second file's column", sight.joined_columns, theirs),
        ):
            field = menu(label, [("", "Choose one"), *_listed(columns)], getattr(layout, name) or found)
            form.ask(name, field, _pinning_keys(name, ours, theirs), section="responses")
    why = "Reviewers follow it to read the response. Put a column's name in braces."
    link = line("Or a link to each", draft.answers.reading.url, "https://host/traces/{id}", help_text=why)
    form.ask("url", link, at("reading", "url"), section="responses")


def _pinning_keys(name: str, ours: str | None, theirs: str | None) -> Setter:
    """The keys go together, so changing one confirms the other."""

    def put(said: Said, column: str) -> None:
        layout = said["layout"]
        layout.update({"our_key": layout["our_key"] or ours, "their_key": layout["their_key"] or theirs, name: column})

    return put


def _ask_pivot(form: QuestionForm, draft: Draft, section: str) -> None:
    layout, table = draft.answers.layout, draft.sight.table
    pivot = None if draft.sight.trouble else table.pivoted
    flat = layout.source.model_copy(update={"pivot": NO_PIVOT}).excerpt(table.path, 1)
    columns = _listed([column for row in (flat if pivot else table.sample[:1]) for column in row.values])
    metric = layout.metric_column or (pivot.metric if pivot else NO_PIVOT)
    score = layout.score_column or (pivot.score if pivot else _lone_score(draft))

    def put_metric(said: Said, column: str) -> None:
        said["layout"].update(metric_column=column, score_column=score)

    def put_score(said: Said, column: str) -> None:
        said["layout"].update(metric_column=said["layout"]["metric_column"] or metric, score_column=column)

    rows = [(NO_PIVOT, "Response"), *((column, f"Metric, named in {text}") for column, text in columns)]
    form.ask("metric_column", menu("There is a row for each", rows, metric), put_metric, section=section)
    if metric != NO_PIVOT:
        field = menu("The metric's score is in", [("", "Choose one"), *columns], score)
        form.ask("score_column", field, put_score, section=section, needed="Choose a column.")


def _may_name_metrics(draft: Draft) -> bool:
    return bool(draft.reading and any(doubt.key == PIVOT for doubt in draft.reading.doubts))


def _lone_score(draft: Draft) -> str | None:
    scores = [column for column, role in draft.reading.roles.items() if role == SCORE] if draft.reading else []
    return scores[0] if len(scores) == 1 else None


def _listed(columns: Sequence[str]) -> list[tuple[str, str]]:
    return [(column, shorten(column, 60)) for column in columns if not in_a_list(column)][:MOST_LISTED]
