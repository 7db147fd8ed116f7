"""Making and revoking tokens. Everyone has their own; an operator may revoke any, and make them for services."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from core.accounts import tokens
from core.accounts.roles import EVERYONE, Role
from core.errors import NotFound
from core.models import Token, User
from core.prose import count, listing
from judgecert.web.base import FORM, page
from judgecert.web.changes import about_user
from judgecert.web.forms import ActForm, Answers
from judgecert.web.shown_once import page_with_secret, redirect_with_secret
from judges.cells import find_surface


class TokenForm(ActForm):
    owner = forms.ChoiceField(
        label="For",
        error_messages={"invalid_choice": "A person's tokens are theirs alone to make, and a service must be active."},
    )
    days = forms.IntegerField(
        label="Expires after (days)",
        required=False,
        min_value=1,
        max_value=3650,
        widget=forms.NumberInput({"placeholder": "never"}),
    )
    surfaces = forms.CharField(
        label="Only these surfaces",
        required=False,
        widget=forms.TextInput({"placeholder": "all", "autocapitalize": "none"}),
    )

    def clean_surfaces(self) -> list[str]:
        try:
            return [
                find_surface(name).name
                for name in dict.fromkeys(self.cleaned_data["surfaces"].replace(",", " ").split())
            ]
        except NotFound as unknown:
            raise forms.ValidationError(unknown.detail) from None


@page(*EVERYONE, methods=FORM)
def manage_tokens(request: HttpRequest, user: User) -> HttpResponse:
    operator = user.holds(Role.OPERATOR)
    services = User.objects.filter(is_service=True, is_active=True).order_by("name") if operator else ()
    owners = {owner.name: owner for owner in (user, *services)}
    form = TokenForm(request)
    form.offer("owner", {name: name for name in owners})

    def act(said: Answers) -> HttpResponse:
        owner, days, surfaces = owners[said["owner"]], said["days"], said["surfaces"]
        secret = tokens.create_token(owner, actor=user.name, days=days, surfaces=surfaces)
        lasts = f"expires in {count(days, 'day')}" if days else "never expires"
        messages.success(
            request, f"Made a token for {owner.name}, on {listing(surfaces or ['every surface'])}. It {lasts}."
        )
        return redirect_with_secret(request, secret)

    visible = tokens.usable_tokens() if operator else tokens.usable_tokens().filter(user=user)
    return form.attempt(act) or page_with_secret(
        request, lambda secret: form.page("accounts/tokens.html", {"tokens": visible, "secret": secret})
    )


@page(*EVERYONE, methods=FORM)
def revoke_token(request: HttpRequest, user: User, id: int) -> HttpResponse:
    token = Token.objects.select_related("user").filter(pk=id).first()
    if token is None or not (token.user == user or user.holds(Role.OPERATOR)):
        raise NotFound("unknown_token", "You have no such token.")
    form = ActForm(request, about=about_user(token.user.name))
    if not tokens.usable_tokens().filter(pk=id).exists():
        return form.too_late(f"The token {token.prefix}… has already stopped working.", back=reverse("tokens"))

    def act(_: Answers) -> HttpResponse:
        tokens.revoke_tokens([token], actor=user.name)
        messages.success(request, f"Revoked the token {token.prefix}… of {token.user.name}.")
        return redirect("tokens")

    return form.attempt(act) or form.page("acts/revoke_token.html", {"token": token})
