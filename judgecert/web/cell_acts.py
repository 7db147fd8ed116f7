"""What a person can do to a cell. Each act has a page that first says what it will do."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from certification.labels.holds import held_imports
from certification.lifecycle import successors
from certification.lifecycle.candidacies import successor_of
from certification.review.attesting import attest, summarise
from core.accounts.roles import STOPPERS, Role
from core.models import User
from core.prose import count
from grants import stopping
from grants.models import live_grant
from grants.monitoring.moving import monitoring_status, move_grant
from judgecert.web.base import FORM, page
from judgecert.web.changes import about_cells
from judgecert.web.forms import ActForm, Answers, answer_field, id_field, note_field
from judges.cells import cell_at


class StopForm(ActForm):
    standing = forms.CharField(widget=forms.HiddenInput)
    labels = id_field()
    note = note_field("Why, for the history", required=True)
    answer = answer_field("revoke", "restart")


@page(*STOPPERS, methods=FORM)
def stop(request: HttpRequest, user: User, **path: str) -> HttpResponse:
    cell = cell_at(**path)
    stakes = stopping.stakes_of(cell)
    seen = {"standing": stakes.standing, "labels": stakes.labels}
    form = StopForm(request, about=about_cells([cell.name]), facts={"Labels at stake": stakes.labels}, initial=seen)

    def act(said: Answers) -> HttpResponse:
        restart, agreed = said["answer"] == "restart", {name: said[name] for name in seen}
        ended = stopping.stop(cell, restart=restart, actor=user.name, note=said["note"], **agreed)
        done = "Restarted" if restart else "Revoked"
        messages.success(request, f"{done}. {ended.in_words(past=True)}")
        return redirect(cell)

    return form.attempt(act) or form.page("acts/stop.html", {"cell": cell, "stakes": stakes})


class AttestForm(ActForm):
    imports = forms.TypedMultipleChoiceField(
        label="Made by people",
        coerce=int,
        widget=forms.CheckboxSelectMultiple,
        error_messages={
            "required": "Tick at least one import.",
            "invalid_choice": "One that you ticked is no longer held.",
        },
    )
    note = note_field("How do you know that people made them?", required=True)


@page(Role.APPROVER, Role.OPERATOR, methods=FORM)
def attest_labels(request: HttpRequest, user: User, **path: str) -> HttpResponse:
    cell = cell_at(**path)
    held = {one.pk: summarise(one) for one in held_imports(cell.surface_id, cell.identity.dimensions)}
    form = AttestForm(request, about=about_cells([cell.name]))
    if not held:
        return form.too_late("No imported labels are held now.", back=cell.get_absolute_url())
    form.offer("imports", {pk: f"{count(one.held, 'label')} imported as {one.reviewer}'s" for pk, one in held.items()})

    def act(said: Answers) -> HttpResponse:
        attest(cell, said["imports"], actor=user.name, note=said["note"])
        released = sum(held[pk].held for pk in set(said["imports"]))
        messages.success(request, f"Attested. {count(released, 'label now counts', 'labels now count')}.")
        return redirect(cell)

    boxes = zip(form["imports"], held.values(), strict=True)
    context = {"cell": cell, "boxes": boxes, "two_person": settings.TWO_PERSON}
    return form.attempt(act) or form.page("acts/attest.html", context)


class MoveForm(ActForm):
    method = id_field()
    note = note_field("Note, for the history")


@page(Role.APPROVER, methods=FORM)
def move_monitoring(request: HttpRequest, user: User, **path: str) -> HttpResponse:
    cell = cell_at(**path)
    grant = live_grant(cell)
    move = monitoring_status(grant).move if grant else None
    form = MoveForm(request, about=about_cells([cell.name]), initial={"method": move and move.method})
    if move is None:
        why = f"The grant is already monitored by method {grant.method_number}." if grant else "The cell has no grant."
        return form.too_late(why, back=cell.get_absolute_url())

    def act(said: Answers) -> HttpResponse:
        moved = move_grant(cell, method=said["method"], approver=user, note=said["note"])
        messages.success(request, f"The grant is {'now' if moved else 'already'} monitored by method {said['method']}.")
        return redirect(cell)

    return form.attempt(act) or form.page("acts/move.html", {"cell": cell, "move": move})


class WithdrawalForm(ActForm):
    seen_candidacy = id_field()
    seen_certificate = id_field(required=False)


@page(*STOPPERS, methods=FORM)
def withdraw_successor(request: HttpRequest, user: User, **path: str) -> HttpResponse:
    cell = cell_at(**path)
    successor = successor_of(cell)
    seen = {"seen_candidacy": successor.pk, "seen_certificate": successor.certificate_id} if successor else {}
    form = WithdrawalForm(request, about=about_cells([cell.name]), initial=seen)
    if successor is None:
        return form.too_late("The cell has no successor now.", back=cell.get_absolute_url())

    def act(said: Answers) -> HttpResponse:
        successors.withdraw(cell, actor=user.name, seen=(said["seen_candidacy"], said["seen_certificate"]))
        lost = ", but needs a new signature" if successor.certificate_id else ""
        messages.success(request, f"The successor is withdrawn. Staged again, it goes on from where it stood{lost}.")
        return redirect(cell)

    return form.attempt(act) or form.page("acts/withdraw_successor.html", {"cell": cell, "successor": successor})
