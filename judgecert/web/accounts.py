"""Logging in, the first user, and managing users and tokens."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.views import LoginView, PasswordResetConfirmView
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse_lazy
from pydantic import Field

from core.accounts import links, tokens, users
from core.accounts.roles import EVERYONE, Role
from core.errors import Forbidden, Refusal
from core.models import User
from core.validation import Slug, Strict, validated
from judgecert.web.base import FORM, filled, form_page, page, refused

PASSWORD_BACKEND = "django.contrib.auth.backends.ModelBackend"


class Login(LoginView):
    template_name = "accounts/login.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(sso=bool(settings.OIDC_ISSUER), empty=not User.objects.exists(), **context)


class SetPassword(PasswordResetConfirmView):
    template_name = "accounts/set_password.html"
    post_reset_login = True
    post_reset_login_backend = PASSWORD_BACKEND
    success_url = reverse_lazy("overview")


def first_user(request: HttpRequest, token: str) -> HttpResponseBase:
    def submit() -> HttpResponseBase:
        password = request.POST.get("password", "")
        try:
            validate_password(password)
        except ValidationError as error:
            raise Refusal("weak_password", " ".join(error.messages)) from None
        user = links.create_first_user(token, name=request.POST.get("name", "").strip(), password=password)
        login(request, user, PASSWORD_BACKEND)
        return redirect("overview")

    try:
        links.check_first_user_link(token)
    except Refusal as refusal:
        return refused(request, refusal.status, refusal.code, refusal.detail)
    return form_page(request, "accounts/first_user.html", {}, submit)


@page(Role.OPERATOR, methods=FORM)
def people(request: HttpRequest, user: User) -> HttpResponseBase:
    context: dict[str, Any] = {"people": User.objects.order_by("-is_active", "name"), "roles": EVERYONE}

    def submit() -> HttpResponseBase | None:
        action, name, roles = (
            request.POST.get("action"),
            request.POST.get("name", "").strip(),
            request.POST.getlist("roles"),
        )
        if action == "add":
            person = users.add_user(name=name, roles=roles, service="service" in request.POST, actor=user.name)
        else:
            person = users.find_user(name)
        if action == "link" or (action == "add" and not person.is_service):
            context.update(link=links.reset_link(person, actor=user.name), link_for=name)
            return None
        if action == "roles":
            users.set_roles(person, roles, actor=user.name)
        elif action in ("deactivate", "reactivate"):
            (users.deactivate if action == "deactivate" else users.reactivate)(person, actor=user.name)
        messages.success(request, f"Saved {name}.")
        return redirect("people")

    return form_page(request, "accounts/people.html", context, submit)


class TokenOptions(Strict):
    days: int | None = Field(None, ge=1, le=3650)
    surfaces: list[Slug]


@page(*EVERYONE, methods=FORM)
def manage_tokens(request: HttpRequest, user: User) -> HttpResponseBase:
    """Everyone has their own. An operator may also revoke any, and make them for service accounts."""
    operator = user.holds(Role.OPERATOR)
    owners = [user, *(User.objects.filter(is_service=True, is_active=True).order_by("name") if operator else ())]
    visible = tokens.usable_tokens() if operator else tokens.usable_tokens().filter(user=user)
    context: dict[str, Any] = {"owners": owners, "tokens": visible}

    def submit() -> HttpResponseBase | None:
        if prefix := request.POST.get("revoke"):
            tokens.revoke_tokens([token for token in visible if token.prefix == prefix], actor=user.name)
            return redirect("tokens")
        owner = users.find_user(request.POST.get("owner", ""))
        if owner not in owners:
            raise Forbidden("forbidden", "A person's tokens are theirs alone to make.")
        surfaces = request.POST.get("surfaces", "").replace(",", " ").split()
        options = validated(TokenOptions, {**filled(request.POST, "days"), "surfaces": surfaces})
        context["secret"] = tokens.create_token(owner, actor=user.name, days=options.days, surfaces=options.surfaces)
        return None

    return form_page(request, "accounts/tokens.html", context, submit)
