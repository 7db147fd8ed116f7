"""`import-labels`: people's labels from a file."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from judgecert.cli.files import (
    PANEL,
    Encoding,
    File,
    HeaderLine,
    Maps,
    Pivot,
    ProgressBar,
    SheetName,
    exit_if_any,
    say_how_to_undo,
)
from judgecert.cli.site import ActingUser, CellOption, DryRun, acting, say

if TYPE_CHECKING:
    from certification.imports.storing import ImportedLabels

commands = typer.Typer()
MOST_NAMED = 10

Reviewer = Annotated[str | None, typer.Option(metavar="NAME", help="Whose labels these are, if the file does not say.")]
AddReviewer = Annotated[bool, typer.Option("--add-reviewer", help="Add each reviewer or rater who is no user yet.")]
Raters = Annotated[list[str] | None, typer.Option("--rater", metavar="RATER=USER", help="Which user a rater is.")]
Majority = Annotated[bool, typer.Option("--majority", help="Let a majority of three or more raters settle a label.")]
Scales = Annotated[
    list[str] | None, typer.Option("--scale", metavar="[NAME=]1..4", help="People's scale, if it is not the judge's.")
]
Passing = Annotated[list[str] | None, typer.Option("--pass", metavar="[NAME=]3..4", help="The part of it that passes.")]
Attest = Annotated[bool, typer.Option("--attest", help="Attest that people made them, even if they repeat a judge.")]


@commands.command("import-labels", rich_help_panel=PANEL)
def import_labels(
    file: File,
    cell: CellOption,
    reviewer: Reviewer = None,
    add_reviewer: AddReviewer = False,
    raters: Raters = None,
    majority: Majority = False,
    scales: Scales = None,
    passing: Passing = None,
    attest: Attest = False,
    maps: Maps = None,
    encoding: Encoding = None,
    sheet: SheetName = None,
    header: HeaderLine = None,
    pivot: Pivot = None,
    dry_run: DryRun = False,
    as_user: ActingUser = None,
) -> None:
    """Import people's labels, and show what they say of the judge so far."""
    actor = acting(as_user) if add_reviewer else acting(as_user, "reviewer", "operator")
    from certification.imports import labels
    from certification.imports.options import LabelOptions
    from certification.imports.raters import parse_raters
    from certification.imports.scales import parse_scales
    from certification.lifecycle.status import bring_up_to_date, status_of
    from grants.status import grant_status
    from judgecert.cli.printing import status_lines
    from judges.cells import find_cell
    from judges.importers.columns import parse_maps
    from judges.importers.tables import Table

    table, target = Table(file, encoding, sheet, header, pivot), find_cell(cell)
    options = LabelOptions(
        maps=parse_maps(maps or ()),
        reviewer=reviewer,
        raters=parse_raters(raters or ()),
        add_reviewers=add_reviewer,
        scales=parse_scales(scales or (), passing or ()),
        majority=majority,
        attested=attest,
    )
    with ProgressBar(table) as bar:
        result = labels.import_labels(table, target, options, actor=actor, dry_run=dry_run, progress=bar.show)
    say(*table.remarks, f"{'Dry run: ' * dry_run}{result.summary}", *_details(result), result.counting)
    say_how_to_undo(result.import_id)
    if dry_run:
        say(*(f"warning: {warning}" for warning in result.warnings))
    else:
        bring_up_to_date(target)
        status = status_of(target)
        say(*(f"warning: {warning}" for warning in result.warnings if warning not in status.warnings))
        say("", *status_lines(status, grant_status(cell)))
    exit_if_any(result.refused)


def _details(result: "ImportedLabels") -> Iterator[str]:
    from core.prose import count

    if len(result.reviewers) > 1 or (result.reviewers and result.added):
        most = result.reviewers.most_common(MOST_NAMED)
        named = ", ".join(f"{name} {labels:,}{' (new user)' * (name in result.added)}" for name, labels in most)
        more = ", …" * (len(result.reviewers) > MOST_NAMED)
        yield f"Labels of {count(len(result.reviewers), 'reviewer')}: {named}{more}"
    if result.outvoted:
        yield f"{count(result.outvoted, 'label is', 'labels are')} outvoted, and will not count."
    if result.held:
        yield f"{count(result.held, 'label is', 'labels are')} held. If people made them, add --attest."
    if result.disputed:
        yield f"{count(result.disputed, 'label is', 'labels are')} in dispute, for an approver to settle."
