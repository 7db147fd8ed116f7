"""Remembering how a file was imported, so that the next with the same columns needs no answers."""

from core.canonical import sha256
from judgecert.uploads.answers import Answers
from judgecert.uploads.drafts import Draft
from judgecert.uploads.models import RememberedChoices
from judgecert.uploads.plans import Memo, Plan
from judgecert.uploads.sight import Sight
from judges.importers.drafting.choices import EVERY, IGNORE, LABELS, Choices, JudgeChoices
from judges.importers.drafting.reading import Reading
from judges.importers.rows import in_a_list
from judges.importers.tools.results import SCORES


def memo_of(draft: Draft, reading: Reading, plan: Plan) -> Memo:
    """Write down the whole reading, guesses included, as answers for the cell that the plan imports into."""
    judge, answers = next(iter(reading.judges), None), draft.answers
    # An empty column shows nothing of what it is. Next time it may hold, say, the fingerprint of another judge.
    empty = {
        name for name, column in reading.survey.columns.items() if not column.filled
    } - answers.reading.roles.keys()
    maps, roles = dict(reading.fields), {column: IGNORE for column in reading.left_out if column not in empty}
    roles |= {column: f"{LABELS}{name}" for name, columns in reading.labels.items() for column in columns}
    maps |= {name: "" for name, column in answers.reading.maps.items() if not column and name not in maps}
    if judge:
        maps |= {f"{SCORES}{one.name}": one.column for one in judge.dimensions}
        maps |= {"critique": judge.critique} if judge.critique else {}
    said = judge and judge.model != judge.files_model
    choices = Choices(
        maps=maps,
        roles=roles,
        judges={EVERY: JudgeChoices(model=judge.model)} if judge and said else {},
        **answers.reading.model_dump(include={"people", "mode", "url", "dates", "decimal"}),
    )
    # An attestation is a person's word about one file, so it is not kept.
    kept = answers.model_dump(include={"layout", "reviewer", "raters", "majority", "fingerprint"})
    last_calls = plan.calls if len(plan.calls) > 1 else []
    again = Answers(
        cell=plan.cells[0], holds=draft.holds, reading=choices, last_calls=last_calls, recalled=True, **kept
    )
    return Memo(columns_digest=_digest(draft.sight), answers=again.model_dump(exclude_defaults=True))


def remember(memo: Memo) -> None:
    # Made afresh, so that the highest id is the latest.
    RememberedChoices.objects.filter(columns_digest=memo.columns_digest, cell=memo.answers["cell"]).delete()
    RememberedChoices.objects.create(
        columns_digest=memo.columns_digest, cell=memo.answers["cell"], choices=memo.answers
    )


def recall(sight: Sight, answers: Answers) -> Answers:
    """Give the answers for the last file with these columns, in the same cell if one is chosen."""
    alike = RememberedChoices.objects.filter(columns_digest=_digest(sight)).order_by("id")
    if not (found := (alike.filter(cell=answers.cell) if answers.cell else alike).last()):
        return answers.model_copy(update={"recalled": False})
    last = Answers.model_validate(found.choices)
    keys = last.layout.model_dump(include={"our_key", "their_key"})
    return last.model_copy(update={"layout": answers.layout.model_copy(update={} if answers.layout.join_on else keys)})


def _digest(sight: Sight) -> str:
    """Digest the file's columns. Items of lists are left out, since their number varies from file to file."""
    columns = [*sight.table.columns, *sight.joined_columns]
    return sha256(ascii(sorted(column for column in columns if not in_a_list(column))))
