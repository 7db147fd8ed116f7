"""What a sound export showed, in words."""

from collections.abc import Iterator

from core.prose import count
from judgecert.audit.verify.state import Grant
from judgecert.audit.verify.verification import Verified


def summary(verified: Verified) -> Iterator[str]:
    export, replay = verified.export, verified.replay
    left_out = export.size - verified.whole_entries
    entries = count(export.size, "entry", "entries") + (f" ({left_out:,} as hashes only)" if left_out else "")
    yield f"Verified {entries}, {count(replay.certificates, 'certificate')} and {count(len(replay.grants), 'grant')}."
    yield f"Signed at {export.checkpoint.at} with the key {export.lineage.keys[-1]}"
    if verified.earlier:
        yield f"It extends the earlier export by {count(export.size - verified.earlier.size, 'entry', 'entries')}."
    if export.lineage.broken_at:
        yield f"Entry {export.lineage.broken_at} replaced a lost key. No earlier key endorses the new one."
    yield from map(_story, replay.grants)
    yield from replay.remarks
    if gaps := [*_filtered_out(verified), *replay.unchecked]:
        yield "Not checked, because the export is filtered:"
        yield from (f"  {gap}" for gap in gaps)


def _story(grant: Grant) -> str:
    issued, revoked = grant.issued, grant.revoked
    soak = f"soak approved by {grant.soak_approver}, " if grant.soak_approver else ""
    end = f"revoked at {revoked.at} ({revoked.data.get('cause')})" if revoked else "not revoked in this export"
    name = f"Grant {issued.data.get('grant')} of {issued.subject}"
    cut_over = f"{grant.confirmer}, cut over by " if grant.confirmer not in (None, issued.actor) else ""
    return f"{name}: {soak}confirmed by {cut_over}{issued.actor} at {issued.at}, {end}."


def _filtered_out(verified: Verified) -> Iterator[str]:
    header, size = verified.export.header, verified.export.size
    if header.first > 1:
        yield f"Entries 1 to {header.first - 1}, and whether grants from that time ended when they should have."
    if header.last < size:
        yield f"Entries {header.last + 1} to {size}."
    if header.cell:
        yield f"Other cells, and that the entries left out say nothing about {header.cell}."
