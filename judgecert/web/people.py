"""An operator's pages for adding users and changing what they may do."""

from functools import partial

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from core.accounts import links, users
from core.accounts.roles import Role
from core.accounts.tokens import usable_tokens
from core.errors import Conflict, NotFound
from core.models import User
from core.prose import count, listing
from judgecert.web.base import FORM, page
from judgecert.web.changes import about_user
from judgecert.web.forms import ActForm, Answers, answer_field, id_field
from judgecert.web.shown_once import page_with_secret, redirect_with_secret


def roles_field() -> forms.MultipleChoiceField:
    choices = {role.value: role.value for role in Role}
    return forms.MultipleChoiceField(choices=choices, required=False, widget=forms.CheckboxSelectMultiple)


class NewUserForm(ActForm):
    name = forms.CharField(widget=forms.TextInput({"autocapitalize": "none"}))
    roles = roles_field()
    service = forms.BooleanField(
        label="A service account: it uses tokens, and can neither review nor approve", required=False
    )


class PersonForm(ActForm):
    person = id_field()
    standing = forms.CharField(widget=forms.HiddenInput)
    roles = roles_field()
    answer = answer_field("roles", "link", "reactivate")


@page(Role.OPERATOR, methods=FORM)
def people(request: HttpRequest, user: User) -> HttpResponse:
    rows = [(person, _form_of(request, person)) for person in User.objects.order_by("-is_active", "name")]
    sent = next(((person, form) for person, form in rows if form.is_bound), None)
    adding = NewUserForm(request, sent=sent is None)
    form, act = (sent[1], partial(_change, request, user, sent[0])) if sent else (adding, partial(_add, request, user))
    return form.attempt(act) or page_with_secret(
        request, lambda link: form.page("accounts/people.html", {"adding": adding, "people": rows, "link": link})
    )


def _form_of(request: HttpRequest, person: User) -> PersonForm:
    return PersonForm(
        request,
        key=f"person-{person.pk}",
        sent=request.POST.get("person") == str(person.pk),
        about=about_user(person.name),
        initial={"person": person.pk, "standing": _standing(person), "roles": person.roles},
    )


def _standing(person: User) -> str:
    return " ".join(person.roles) if person.is_active else "deactivated"


def _add(request: HttpRequest, operator: User, said: Answers) -> HttpResponse:
    person = users.add_user(name=said["name"], roles=said["roles"], service=said["service"], actor=operator.name)
    messages.success(request, f"Added {person.name} as {listing(person.roles)}.")
    if person.is_service:
        return redirect("people")
    return redirect_with_secret(request, links.reset_link(person, actor=operator.name))


def _change(request: HttpRequest, operator: User, person: User, said: Answers) -> HttpResponse:
    if said["standing"] != _standing(person):
        raise Conflict("user_changed", f"{person.name} is no longer as you saw them.")
    if said["answer"] == "link":
        link = links.reset_link(person, actor=operator.name)
        # Not a success, which would discard any roles that were ticked and not yet saved.
        messages.info(request, f"Made a password link for {person.name}. Any earlier one no longer works.")
        return redirect_with_secret(request, link)
    if said["answer"] == "reactivate":
        users.reactivate(person, actor=operator.name)
        messages.success(request, f"{person.name} is active again, without their old password or tokens.")
    else:
        users.set_roles(person, said["roles"], actor=operator.name)
        messages.success(request, f"{person.name} is now {listing(person.roles)}, and so are their tokens.")
    return redirect("people")


class DeactivationForm(ActForm):
    last_token = id_field()


@page(Role.OPERATOR, methods=FORM)
def deactivate(request: HttpRequest, user: User, id: int) -> HttpResponse:
    if (person := User.objects.filter(pk=id).first()) is None:
        raise NotFound("unknown_user", "There is no such user.")
    tokens = list(usable_tokens().filter(user=person))
    last_token = max((token.pk for token in tokens), default=0)
    form = DeactivationForm(request, about=about_user(person.name), initial={"last_token": last_token})
    if not person.is_active:
        return form.too_late(f"{person.name} is already deactivated.", back=reverse("people"))

    def act(said: Answers) -> HttpResponse:
        if last_token > said["last_token"]:
            raise Conflict("user_changed", f"{person.name} has a token that you were not shown.")
        revoked = users.deactivate(person, actor=user.name)
        messages.success(request, f"{person.name} is deactivated, and {count(revoked, 'token')} revoked.")
        return redirect("people")

    others = User.objects.filter(is_active=True).exclude(pk=id).values_list("roles", flat=True)
    covered = {role for roles in others for role in roles}
    context = {"person": person, "tokens": tokens, "vacant": [role for role in person.roles if role not in covered]}
    return form.attempt(act) or form.page("acts/deactivate.html", context)
