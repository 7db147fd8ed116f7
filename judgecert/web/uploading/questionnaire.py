"""All that the reading page asks about one draft."""

from collections.abc import Mapping
from typing import Any

from judgecert.uploads.answers import Answers
from judgecert.uploads.drafts import Draft
from judgecert.web.uploading import columns, file_questions, judge_questions
from judgecert.web.uploading.form import QuestionForm, key_of
from judgecert.web.uploading.people_questions import ask_people
from judges.importers.drafting.choices import Choices, Doubt


class Questionnaire(QuestionForm):
    def __init__(self, draft: Draft, data: Mapping[str, Any] | None = None) -> None:
        super().__init__(draft.answers, data)
        self.draft, reading = draft, draft.reading
        file_questions.ask_destination(self, draft)
        file_questions.ask_layout(self, draft)
        if draft.holds == "calls" and (reading or draft.sight.joined_columns):
            file_questions.ask_for_responses(self, draft)
        if not reading:
            return
        if draft.holds == "calls":
            file_questions.ask_spellings(self, draft)
        self.columns = columns.ask_roles(self, draft, reading)
        self.judges = judge_questions.ask_judges(self, draft, reading)
        self.scores = judge_questions.ask_scores(self, draft, reading)
        if reading.labels and draft.holds != "preview":
            self.peoples_scales = ask_people(self, draft, reading)
        if reading.judges and not draft.cell:
            judge_questions.ask_names(self, reading)

    @property
    def doubts(self) -> list[tuple[str, dict[str, tuple[str, Choices]]]]:
        """The reading's own questions, with their answers by button. A score's good end is asked beside it."""
        doubts = self.draft.reading.doubts if self.draft.reading else []
        return [
            (_worded(doubt), {key_of(doubt.key + one.text): (one.text, one.choices) for one in doubt.answers})
            for doubt in doubts
            if not doubt.key.startswith("good:")
        ]

    @property
    def lacks(self) -> str:
        """Say what keeps the file from being checked, beyond the fields that are empty."""
        reading = self.draft.reading
        if not reading:
            return "The file cannot be read yet."
        if self.draft.seems_labels_alone and not self.draft.cell:
            return "People's labels need a cell to go into. Choose one, or say which column is the judge's score."
        if self.doubts:
            return "Some questions about this file are still open."
        if self.draft.holds == "labels":
            return "" if reading.labels else "Say which column holds people's labels."
        return "" if reading.judges else "Say which column holds the judge's score."

    def answered(self) -> Answers:
        """Add the answer whose button was pressed. A new layout or cell unsays what was said of the columns."""
        before, answers = self.answers, super().answered()
        for _, buttons in self.doubts:
            if pressed := buttons.get(self.data.get("answer", "")):
                answers.reading = answers.reading.merged(pressed[1])
        if (answers.cell, answers.holds) != (before.cell, before.holds):
            answers = answers.about_other_columns()
            answers.recalled = None if answers.cell and answers.cell != before.cell else False
        elif answers.layout.source != before.layout.source:
            answers = answers.about_other_columns().model_copy(update={"recalled": before.recalled and None})
        return answers


def _worded(doubt: Doubt) -> str:
    """Point to the menu that gives an answer which no button can."""
    return doubt.question + " If so, say so under “There is a row for each”." * (doubt.key == file_questions.PIVOT)
